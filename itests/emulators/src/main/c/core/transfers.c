/* Copies and fills. */
#include "internal.h"

struct copy {
    struct emu_work work;
    struct emu_span to, from;
};

struct fill {
    struct emu_work work;
    struct emu_span to;
    uint32_t pattern;
    size_t width;
};

static void run_copy(struct emu_work *work, int device) {
    const struct copy *copy = (struct copy *)work;
    struct emu_view to, from = {0};
    if (emu_view_open(&to, &copy->to, device) && emu_view_open(&from, &copy->from, device) && copy->to.size > 0)
        memmove(to.bytes, from.bytes, copy->to.size);
    emu_view_close(&from);
    emu_view_close(&to);
}

static void run_fill(struct emu_work *work, int device) {
    const struct fill *fill = (struct fill *)work;
    size_t size = fill->to.size;
    struct emu_view to;
    if (size == 0 || !emu_view_open(&to, &fill->to, device))
        return;
    memcpy(to.bytes, &fill->pattern, fill->width);
    for (size_t done = fill->width; done < size; done *= 2)
        memcpy(to.bytes + done, to.bytes, done < size - done ? done : size - done);
    emu_view_close(&to);
}

/* With legacy streams a blocking call goes through the default stream. Elsewhere it overtakes all queued work. */
static int run_blocking(struct emu_work *work, bool waits) {
    struct context *context;
    struct emu_stream *stream;
    EMU_TRY(healthy_context(&context));
    {
        LOCKED;
        EMU_TRY(check_unsafe_call());
        if (traits.blocking_copy_breaks_captures)
            EMU_TRY(break_captures(NULL, false, EMU_CAPTURE_IMPLICIT));
        if (traits.legacy_streams) {
            EMU_TRY(find_stream(NULL, &stream));
            EMU_TRY(submit(stream, work));
            return waits ? await_stream(stream, -1) : EMU_OK;
        }
    }
    work->run(work, context->device);
    return emu_device_error(context->device);
}

static int dispatch(struct emu_work *work, void *stream, bool waits) {
    if (stream != EMU_BLOCKING)
        return submit_in_context(stream, work);
    int result = run_blocking(work, waits);
    emu_work_release(work);
    return result;
}

static int span_on(struct emu_span *span, const void *address, size_t size, enum emu_side side) {
    EMU_TRY(emu_span_of(span, address, size));
    enum emu_place forbidden = side == EMU_HOST_SIDE ? EMU_ON_DEVICE : EMU_PAGEABLE;
    return size > 0 && side != EMU_ANY_SIDE && span->place == forbidden ? EMU_INVALID_VALUE : EMU_OK;
}

int emu_copy(const void *to, enum emu_side to_side, const void *from, enum emu_side from_side, size_t size,
             void *stream) {
    struct context *context;
    struct emu_span target, source;
    EMU_TRY(healthy_context(&context));
    EMU_TRY(span_on(&target, to, size, to_side));
    EMU_TRY(span_on(&source, from, size, from_side));
    if (traits.captured_copies_need_pinning && stream != EMU_BLOCKING && size > 0 &&
        (target.place == EMU_PAGEABLE || source.place == EMU_PAGEABLE))
        EMU_TRY(emu_capture_forbid(stream));
    struct copy *copy = emu_work_new(sizeof *copy, run_copy);
    copy->to = target;
    copy->from = source;
    /* As on hardware, even the blocking call returns early where the host has no part in the copy. */
    return dispatch(&copy->work, stream, target.place != EMU_ON_DEVICE || source.place != EMU_ON_DEVICE);
}

static bool lies_on(const void *address, int device) {
    struct emu_pointer pointer = emu_describe(address);
    return pointer.place == EMU_ON_DEVICE && pointer.device == device;
}

int emu_copy_peer(const void *to, int to_device, const void *from, int from_device, size_t size, void *stream) {
    if (size > 0 && (!lies_on(to, to_device) || !lies_on(from, from_device)))
        return EMU_INVALID_VALUE;
    return emu_copy(to, EMU_DEVICE_SIDE, from, EMU_DEVICE_SIDE, size, stream);
}

int emu_fill(const void *to, uint32_t pattern, size_t width, size_t count, void *stream) {
    struct context *context;
    struct emu_span target;
    EMU_TRY(healthy_context(&context));
    if ((uintptr_t)to % width != 0 || count > SIZE_MAX / width)
        return EMU_INVALID_VALUE;
    EMU_TRY(span_on(&target, to, count * width, EMU_DEVICE_SIDE));
    struct fill *fill = emu_work_new(sizeof *fill, run_fill);
    fill->to = target;
    fill->pattern = pattern;
    fill->width = width;
    return dispatch(&fill->work, stream, target.place != EMU_ON_DEVICE);
}
