/* Compiled once for each vendor. */
#include "internal.h"

const struct traits traits = {
#if defined(VENDOR_cuda)
    .name = "Emulated CUDA device",
    .illegal_address = 700,
    .legacy_streams = true,
    .free_waits = true,
    .registers_for_writing = true,
    .peers_need_enabling = true,
#elif defined(VENDOR_rocm)
    .name = "Emulated ROCm device",
    .illegal_address = 700,
    .implicit_context = true,
    .legacy_streams = true,
    .free_waits = true,
    .registers_for_writing = true,
    .blocking_copy_breaks_captures = true,
    .failed_capture_spoils_stream = true,
    .events_follow_their_stream = true,
#else
    .name = "Emulated Ascend device",
    .illegal_address = 507053,
    .streams_need_their_context = true,
    .captured_copies_need_pinning = true,
#endif
};
