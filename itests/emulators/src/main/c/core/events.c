/* Events, and the dependencies that they make between streams. */
#include "internal.h"

struct stamp {
    struct emu_work work;
    int64_t nanos;
};

struct event {
    struct owner owner;
    bool timed, sleeps;
    /* The last record: either a place in a queue, or a place in a capture. */
    struct emu_mark mark;
    struct stamp *stamp;
    uint64_t capture_id, captured;
    void *captured_in;
};

static int find_event(void *handle, struct event **event) {
    if (in_host_function)
        return EMU_NOT_PERMITTED;
    *event = handle_find(EVENT, handle);
    return *event != NULL && alive((*event)->owner) ? EMU_OK : EMU_INVALID_HANDLE;
}

static void forget_record(struct event *event) {
    emu_mark_clear(&event->mark);
    emu_work_release((struct emu_work *)event->stamp);
    event->stamp = NULL;
    event->capture_id = 0;
}

int emu_event_create(void **handle, bool timed) {
    struct context *context;
    EMU_TRY(healthy_context(&context));
    if (handle == NULL)
        return EMU_INVALID_VALUE;
    struct event *event = zeroed(sizeof *event);
    event->timed = timed;
    LOCKED;
    event->owner = owned_by(context);
    *handle = handle_new(EVENT, event);
    emu_tally(EMU_LIVE_EVENTS, 1);
    return EMU_OK;
}

void emu_event_sleeps(void *handle) {
    struct event *event;
    LOCKED;
    if (find_event(handle, &event) == EMU_OK)
        event->sleeps = true;
}

int emu_event_destroy(void *handle) {
    struct context *context;
    struct event *event;
    EMU_TRY(any_context(&context));
    LOCKED;
    EMU_TRY(find_event(handle, &event));
    int error = emu_device_error(event->owner.context->device);
    forget_record(event);
    handle_drop(handle);
    free(event);
    emu_tally(EMU_LIVE_EVENTS, -1);
    return error;
}

static void run_stamp(struct emu_work *work, int device) {
    (void)device;
    ((struct stamp *)work)->nanos = now_nanos();
}

bool emu_events_exhausted(void) {
    int device;
    if (emu_knob(EMU_EVENT_LIMIT) == 0 || emu_current_device(&device) != EMU_OK)
        return false;
    LOCKED;
    return (int64_t)count_queued(device, run_stamp) >= emu_knob(EMU_EVENT_LIMIT);
}

int emu_event_record(void *handle, void *stream_handle) {
    struct event *event;
    struct emu_stream *stream;
    LOCKED;
    EMU_TRY(find_stream(stream_handle, &stream));
    EMU_TRY(find_event(handle, &event));
    if (event->owner.context->device != stream->owner.context->device)
        return EMU_INVALID_HANDLE;
    EMU_TRY(check_usable(stream));
    if (stream->capture != NULL && stream->capture->invalidated)
        return EMU_CAPTURE_INVALIDATED;
    forget_record(event);
    if (stream->capture != NULL) {
        event->capture_id = stream->capture->id;
        event->captured_in = stream->handle;
        event->captured = stream->captured;
    } else {
        event->stamp = emu_work_new(sizeof *event->stamp, run_stamp);
        enqueue(stream, &event->stamp->work);
        mark_end(&event->mark, stream);
    }
    return EMU_OK;
}

/* HIP judges an event by what its stream is doing now, though it was recorded before that began to capture. */
static struct capture *later_capture(const struct event *event) {
    struct capture *capture = event->mark.stream != NULL ? event->mark.stream->capture : NULL;
    return traits.events_follow_their_stream && capture != NULL && !capture->invalidated ? capture : NULL;
}

static int check_observable(const struct event *event) {
    if (emu_knob(EMU_OLD_RELEASE) && later_capture(event) != NULL)
        return invalidate(later_capture(event), EMU_CAPTURED_EVENT);
    if (event->capture_id == 0)
        return check_unsafe_call();
    struct capture *capture = capture_by_id(event->capture_id);
    return capture != NULL ? invalidate(capture, EMU_CAPTURED_EVENT) : EMU_INVALID_VALUE;
}

static int await_event(void *handle, int timeout_millis) {
    struct event *event;
    LOCKED;
    EMU_TRY(find_event(handle, &event));
    EMU_TRY(check_observable(event));
    if (timeout_millis != 0 && !event->sleeps && !reached(event->mark))
        emu_spend(EMU_SPINNING_WAITS, 1);
    return event->mark.stream != NULL ? await(event->mark, timeout_millis)
                                      : emu_device_error(event->owner.context->device);
}

int emu_event_query(void *event) {
    int result = await_event(event, 0);
    return result == EMU_TIMEOUT ? EMU_NOT_READY : result;
}

int emu_event_synchronize(void *event, int timeout_millis) {
    struct context *context;
    EMU_TRY(any_context(&context));
    return await_event(event, timeout_millis);
}

int emu_event_elapsed(float *millis, void *start_handle, void *end_handle) {
    struct context *context;
    struct event *start, *end;
    EMU_TRY(healthy_context(&context));
    LOCKED;
    EMU_TRY(find_event(start_handle, &start));
    EMU_TRY(find_event(end_handle, &end));
    if (millis == NULL)
        return EMU_INVALID_VALUE;
    if (!start->timed || !end->timed || start->stamp == NULL || end->stamp == NULL ||
        start->owner.context->device != end->owner.context->device)
        return EMU_INVALID_HANDLE;
    if (!reached(start->mark) || !reached(end->mark))
        return EMU_NOT_READY;
    *millis = (float)((double)(end->stamp->nanos - start->stamp->nanos) / 1e6);
    return EMU_OK;
}

/* Waiting for a captured event draws the stream into that capture, or joins a fork back. */
static int wait_for_captured(struct emu_stream *stream, const struct event *event) {
    struct capture *capture = capture_by_id(event->capture_id);
    if (capture == NULL)
        return EMU_INVALID_VALUE;
    if (stream->legacy)
        return invalidate(capture, EMU_CAPTURE_IMPLICIT);
    if (stream->capture != NULL && stream->capture != capture)
        return invalidate(stream->capture, invalidate(capture, EMU_CAPTURE_MERGE));
    if (capture->invalidated)
        return EMU_CAPTURE_INVALIDATED;
    struct emu_stream *source = handle_find(STREAM, event->captured_in);
    if (source != NULL && source != stream && event->captured > source->joined) {
        source->joined = event->captured;
        stream->captured += source != capture->origin;
    }
    stream->capture = capture;
    return EMU_OK;
}

int emu_stream_wait_event(void *stream_handle, void *handle) {
    struct event *event;
    struct emu_stream *stream;
    LOCKED;
    EMU_TRY(find_stream(stream_handle, &stream));
    EMU_TRY(find_event(handle, &event));
    EMU_TRY(check_usable(stream));
    if (event->capture_id != 0)
        return wait_for_captured(stream, event);
    if (later_capture(event) != NULL)
        return EMU_CAPTURE_ISOLATION;
    if (stream->capture != NULL && event->mark.stream != NULL)
        return invalidate(stream->capture, EMU_CAPTURE_ISOLATION);
    wait_in_stream(stream, event->mark);
    return EMU_OK;
}
