/*
 * The core that every emulated library stands on. It is linked once for each vendor, so that two vendors share no
 * state in one process.
 *
 * A function that returns int gives 0, a negative emu_status, or the positive vendor code of a sticky error.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EMU_MAX_DEVICES 8
#define EMU_GRANULE ((size_t)2 << 20)
#define EMU_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define EMU_SAME_NUMBER(theirs, ours) _Static_assert((int)(theirs) == (int)(ours), #theirs)

/* One case of a switch that finds the name of a constant. */
#define EMU_NAME(result, constant)                                                                                     \
    case constant: result = #constant; break

enum emu_status {
    EMU_OK = 0,
    /* Answers that correct programs get too. */
    EMU_NOT_READY = -1,
    EMU_TIMEOUT = -2,
    EMU_OUT_OF_MEMORY = -3,
    EMU_NO_DEVICE = -4,
    EMU_PEER_ALREADY_ENABLED = -5,
    EMU_ALREADY_REGISTERED = -6,
    EMU_NOT_SUPPORTED = -7,
    EMU_LEGACY_UNUSABLE = -8,
    /* From here on, each is counted as a misuse. */
    EMU_INVALID_VALUE = -9,
    EMU_NOT_INITIALIZED = -10,
    EMU_INVALID_DEVICE = -11,
    EMU_NO_CONTEXT = -12,
    EMU_WRONG_CONTEXT = -13,
    EMU_INVALID_HANDLE = -14,
    EMU_NOT_REGISTERED = -15,
    EMU_PEER_NOT_ENABLED = -16,
    EMU_NOT_PERMITTED = -17,
    EMU_ILLEGAL_STATE = -18,
    EMU_CAPTURE_UNSUPPORTED = -19,
    EMU_CAPTURE_INVALIDATED = -20,
    EMU_CAPTURE_MERGE = -21,
    EMU_CAPTURE_UNMATCHED = -22,
    EMU_CAPTURE_UNJOINED = -23,
    EMU_CAPTURE_ISOLATION = -24,
    EMU_CAPTURE_IMPLICIT = -25,
    EMU_CAPTURED_EVENT = -26,
    EMU_CAPTURE_WRONG_THREAD = -27
};

/* Returns from the calling function unless `call` gives 0. */
#define EMU_TRY(call)                                                                                                  \
    do {                                                                                                               \
        int failure_ = (call);                                                                                         \
        if (failure_ != EMU_OK)                                                                                        \
            return failure_;                                                                                           \
    } while (0)

/* ---- What tests set and count. Knob.java and Live.java mirror these two lists. ---- */

enum emu_knob {
    EMU_DEVICES,
    EMU_DEVICE_BYTES,
    EMU_PINNED_LIMIT,
    EMU_DELAY_MICROS,
    EMU_HOLLOW,
    EMU_OLD_RELEASE,
    EMU_NO_GRAPHS,
    EMU_EVENT_LIMIT,
    EMU_NO_HOST_VIRTUAL_MEMORY,
    EMU_NO_PEER_ACCESS,
    EMU_ASYNC_ERROR,
    EMU_TRANSFER_LIMIT,
    EMU_TRANSFER_ERROR,
    EMU_NO_NVIDIA_FS,
    EMU_NO_CUFILE_JSON,
    EMU_NEEDS_O_DIRECT,
    EMU_KNOBS
};

enum emu_tally {
    EMU_LIVE_CONTEXTS,
    EMU_LIVE_DEVICE_BLOCKS,
    EMU_LIVE_DEVICE_BYTES,
    EMU_LIVE_PINNED_BLOCKS,
    EMU_LIVE_PINNED_BYTES,
    EMU_LIVE_HOST_REGISTRATIONS,
    EMU_LIVE_ADDRESS_RANGES,
    EMU_LIVE_PHYSICAL_BLOCKS,
    EMU_LIVE_STREAMS,
    EMU_LIVE_EVENTS,
    EMU_LIVE_GRAPHS,
    EMU_LIVE_MODULES,
    EMU_LIVE_COMMUNICATORS,
    EMU_LIVE_FILE_DRIVERS,
    EMU_LIVE_FILE_HANDLES,
    EMU_LIVE_FILE_BUFFERS,
    EMU_LIVE_FILE_STREAMS,
    EMU_TALLIES
};

/* Costs that a caller can avoid. Cost.java mirrors the list. */
enum emu_cost { EMU_FILL_HOST_BYTES, EMU_PEER_BYTES_THROUGH_HOST, EMU_SPINNING_WAITS, EMU_COSTS };

void emu_spend(enum emu_cost cost, int64_t change);

extern int64_t emu_knobs[EMU_KNOBS];

static inline int64_t emu_knob(enum emu_knob knob) {
    return __atomic_load_n(&emu_knobs[knob], __ATOMIC_RELAXED);
}

void emu_tally(enum emu_tally tally, int64_t change);
int64_t emu_live(int tally);

/* ---- Entry to a vendor function ---- */

#define EMU_MAX_ARGUMENTS 8

/* Counts the call and keeps its arguments. Gives the code that a test wants it to fail with, or 0. */
int emu_enter(const char *symbol, int usual_failure, const uint64_t *arguments);

/* Notes a fault of the caller, which tests can ask for. */
void emu_misuse(const char *what);

/* Turns a result of the core into a vendor code, by a table of {status, code} rows. */
int emu_translate(int result, const int (*table)[2], size_t rows, int otherwise);

#define EMU_WORDS(a, b, c, d, e, f, g, h, ...)                                                                         \
    {(uint64_t)(a), (uint64_t)(b), (uint64_t)(c), (uint64_t)(d),                                                       \
     (uint64_t)(e), (uint64_t)(f), (uint64_t)(g), (uint64_t)(h)}

/* Opens a vendor function. Its file defines USUAL_FAILURE; `failed` turns an injected code into the return value. */
#define EMU_ENTER_AS(failed, ...)                                                                                      \
    if (!emu_knob(EMU_HOLLOW)) {                                                                                       \
        const uint64_t words_[EMU_MAX_ARGUMENTS] = EMU_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0);                     \
        int injected_ = emu_enter(__func__, USUAL_FAILURE, words_);                                                    \
        if (injected_ != 0)                                                                                            \
            return failed(injected_);                                                                                  \
    }
#define EMU_ENTER(...) EMU_ENTER_AS((int), __VA_ARGS__)

/* Opens a fill or an event call, which does nothing while the cost of a call is being measured. */
#define EMU_ENTER_HOLLOW(...)                                                                                          \
    if (emu_knob(EMU_HOLLOW))                                                                                          \
        return 0;                                                                                                      \
    EMU_ENTER(__VA_ARGS__)

/* ---- Devices and contexts ---- */

int emu_initialize(void);
int emu_check_device(int device);
int emu_device_count(int *count);
int emu_device_name(char *name, int length, int device);
int emu_device_uuid(char *uuid, int device);
int emu_device_bus_id(char *id, int length, int device);
int emu_device_error(int device);
int emu_can_access_peer(int *can, int device, int peer);
int emu_enable_peer(int peer, bool enable);

int emu_primary_retain(void **context, int device);
int emu_primary_release(int device);
bool emu_primary_active(int device);
void *emu_primary(int device);
int emu_context_create(void **context, int device);
int emu_context_destroy(void *context);
int emu_context_device(void *context, int *device);
void *emu_context_current(void);
int emu_context_set(void *context);
int emu_context_push(void *context);
int emu_context_pop(void **context);
int emu_current_device(int *device);

/* ---- Memory ---- */

enum emu_place { EMU_PAGEABLE, EMU_PINNED, EMU_ON_DEVICE };

struct emu_pointer {
    enum emu_place place;
    int device;
    uintptr_t base;
    size_t size;
};

/* A range that queued work will touch. It remembers its allocation, so that a free in between is noticed. */
struct emu_span {
    uintptr_t address;
    size_t size;
    uint64_t allocation;
    enum emu_place place;
};

/* A span in use: `bytes` stay valid until it is closed. */
struct emu_view {
    unsigned char *bytes;
    struct emu_region *region;
};

int emu_allocate(void **address, size_t size, enum emu_place place);
int emu_free(const void *address, enum emu_place place);
/* Whether a free is waiting for the work of that device. */
bool emu_free_is_waiting(int device);
int emu_register(const void *address, size_t size, bool read_only);
int emu_unregister(const void *address);
int emu_memory_info(size_t *free_bytes, size_t *total_bytes);
struct emu_pointer emu_describe(const void *address);
int emu_span_of(struct emu_span *span, const void *address, size_t size);

/* Makes the device fault, and gives false, if the memory has been freed. */
bool emu_view_open(struct emu_view *view, const struct emu_span *span, int device);
void emu_view_close(struct emu_view *view);

/* In these, the device -1 is the host. */
int emu_reserve(void **address, size_t size, size_t alignment);
int emu_unreserve(const void *address, size_t size);
int emu_physical_create(void **handle, size_t size, int device);
/* Device memory in a memory file, which a descriptor carries to another process. */
int emu_physical_create_exportable(void **handle, size_t size, int device);
int emu_physical_export(int *descriptor, void *handle);
int emu_physical_import(void **handle, int descriptor);
int emu_physical_release(void *handle);
int emu_map(const void *address, size_t size, size_t offset, void *handle);
int emu_unmap(const void *address, size_t size);
size_t emu_range_size(const void *address);
size_t emu_mapping_size(const void *address);
/* All three vendors number them alike. */
enum emu_rights { EMU_NO_ACCESS = 0, EMU_READ = 1, EMU_READ_WRITE = 3 };
int emu_set_access(const void *address, size_t size, int device, int rights);

/* ---- Copies and fills ---- */

enum emu_side { EMU_ANY_SIDE, EMU_HOST_SIDE, EMU_DEVICE_SIDE };

/* In place of a stream: the call blocks. */
#define EMU_BLOCKING ((void *)-1)

int emu_copy(const void *to, enum emu_side to_side, const void *from, enum emu_side from_side, size_t size,
             void *stream);
int emu_copy_peer(const void *to, int to_device, const void *from, int from_device, size_t size, void *stream);
int emu_fill(const void *to, uint32_t pattern, size_t width, size_t count, void *stream);

/* Equally spaced rows of one allocation. */
struct emu_rows {
    const void *first;
    size_t pitch;
    enum emu_side side;
};

int emu_copy_rows(struct emu_rows to, struct emu_rows from, size_t width, size_t height, void *stream);
int emu_fill_rows(struct emu_rows to, uint8_t value, size_t width, size_t height, void *stream);
/* No capture takes a batch: it runs at once, and in no replay. It runs last to first, as no order is promised. */
int emu_copy_batch(void *const *to, void *const *from, const size_t *sizes, size_t count, void *stream);

/* Pins host memory until the stream is waited for or destroyed. */
void emu_hold_host_bytes(void *stream, size_t size);
/* Whether a capture forbids this thread a blocking call. To ask breaks none. */
bool emu_blocking_is_forbidden(void);

/* ---- Streams ---- */

/* A place in a stream's queue. */
struct emu_mark {
    struct emu_stream *stream;
    uint64_t sequence;
};

/* The head of a malloc'ed block of work. A stream runs it once; a graph runs it on every launch. */
struct emu_work {
    void (*run)(struct emu_work *self, int device);
    /* Optional. It may be called with the core's lock held, so it calls nothing that takes that lock. */
    void (*drop)(struct emu_work *self);
    /* Optional. Work that shares this runs in the order of submission, whatever its streams. */
    struct emu_mark *order;
    int references;
};

void *emu_work_new(size_t size, void (*run)(struct emu_work *, int));
void emu_work_release(struct emu_work *work);
void emu_mark_clear(struct emu_mark *mark);

/* Queues the work or adds it to the stream's capture. It is consumed, even on failure. Needs no context. */
int emu_submit(void *stream, struct emu_work *work);

/* Gives the stream's own handle, which differs for the default streams, and its device. */
int emu_stream_identify(void *stream, void **handle, int *device);
int emu_stream_context(void *stream, void **context);
int emu_stream_create(void **stream, bool blocking);
int emu_stream_destroy(void *stream);
int emu_stream_query(void *stream);
/* A negative time-out waits for ever. */
int emu_stream_synchronize(void *stream, int timeout_millis);
int emu_device_synchronize(int timeout_millis);
int emu_host_function(void *stream, void (*function)(void *), void *argument);

int emu_event_create(void **event, bool timed);
/* Makes a wait for the event sleep. A wait for any other spins, which tests can count. */
void emu_event_sleeps(void *event);
/* Whether the device has as many records pending as it has events. */
bool emu_events_exhausted(void);
int emu_event_destroy(void *event);
int emu_event_record(void *event, void *stream);
int emu_event_query(void *event);
int emu_event_synchronize(void *event, int timeout_millis);
int emu_event_elapsed(float *millis, void *start, void *end);
int emu_stream_wait_event(void *stream, void *event);

/* ---- Graphs. All three vendors number the modes and the states alike. ---- */

enum emu_capture_mode { EMU_GLOBAL, EMU_THREAD_LOCAL, EMU_RELAXED };
enum emu_capture_state { EMU_NOT_CAPTURING, EMU_CAPTURING, EMU_INVALIDATED };

int emu_capture_begin(void *stream, int mode);
int emu_capture_end(void *stream, void **graph, bool executable);
int emu_capture_state(void *stream, int *state);
int emu_capture_exchange_mode(int *mode);
/* Fails, and invalidates the capture, if the stream is in one. */
int emu_capture_forbid(void *stream);
int emu_graph_instantiate(void **executable, void *graph);
int emu_graph_launch(void *executable, void *stream);
int emu_graph_destroy(void *graph, bool executable);

#ifdef __cplusplus
}
#endif
