/* Streams as callers see them: their handles, the default streams, and host functions. */
#include "internal.h"

#define LEGACY_STREAM ((void *)1)
#define PER_THREAD_STREAM ((void *)2)

struct host_call {
    struct emu_work work;
    void (*function)(void *);
    void *argument;
};

/* Holds an array with one handle for each device. */
static pthread_key_t per_thread_streams;

static struct emu_stream *stream_new(struct context *context, bool blocking) {
    struct emu_stream *stream = zeroed(sizeof *stream);
    stream->handle = handle_new(STREAM, stream);
    stream->owner = owned_by(context);
    stream->blocking = blocking && traits.legacy_streams;
    stream->references = 1;
    pthread_cond_init(&stream->wake, NULL);
    stream->next = streams;
    return streams = stream;
}

static void close_if_open(void *handle) {
    struct emu_stream *stream = handle_find(STREAM, handle);
    if (stream != NULL)
        stream_close(stream);
}

void close_default_stream(struct context *context) {
    close_if_open(context->default_stream);
    context->default_stream = NULL;
}

static void close_per_thread_streams(void *handles) {
    LOCKED;
    for (int device = 0; device < EMU_MAX_DEVICES; device++)
        close_if_open(((void **)handles)[device]);
    free(handles);
}

__attribute__((constructor)) static void create_key(void) {
    pthread_key_create(&per_thread_streams, close_per_thread_streams);
}

static struct emu_stream *default_stream(struct context *context, bool per_thread) {
    void **handle = &context->default_stream;
    if (per_thread) {
        if (pthread_getspecific(per_thread_streams) == NULL)
            pthread_setspecific(per_thread_streams, zeroed(EMU_MAX_DEVICES * sizeof(void *)));
        handle = (void **)pthread_getspecific(per_thread_streams) + context->device;
    }
    struct emu_stream *stream = handle_find(STREAM, *handle);
    if (stream == NULL || !alive(stream->owner)) {
        close_if_open(*handle);
        stream = stream_new(context, true);
        stream->is_default = true;
        stream->legacy = !per_thread;
        *handle = stream->handle;
    }
    return stream;
}

int look_up_stream(void *handle, struct emu_stream **stream) {
    if (in_host_function)
        return EMU_NOT_PERMITTED;
    if (handle == NULL || (traits.legacy_streams && (handle == LEGACY_STREAM || handle == PER_THREAD_STREAM))) {
        struct context *context;
        EMU_TRY(any_context(&context));
        *stream = default_stream(context, handle == PER_THREAD_STREAM);
        return EMU_OK;
    }
    *stream = handle_find(STREAM, handle);
    return *stream != NULL && alive((*stream)->owner) ? EMU_OK : EMU_INVALID_HANDLE;
}

int find_stream(void *handle, struct emu_stream **stream) {
    struct context *context;
    EMU_TRY(any_context(&context));
    EMU_TRY(look_up_stream(handle, stream));
    return traits.streams_need_their_context && (*stream)->owner.context != context ? EMU_WRONG_CONTEXT : EMU_OK;
}

int emu_stream_identify(void *handle, void **own_handle, int *device) {
    struct emu_stream *stream;
    LOCKED;
    EMU_TRY(traits.streams_need_their_context ? find_stream(handle, &stream) : look_up_stream(handle, &stream));
    *own_handle = stream->handle;
    *device = stream->owner.context->device;
    return EMU_OK;
}

int emu_stream_context(void *handle, void **context) {
    struct emu_stream *stream;
    LOCKED;
    EMU_TRY(look_up_stream(handle, &stream));
    *context = stream->owner.context;
    return EMU_OK;
}

int emu_stream_create(void **handle, bool blocking) {
    struct context *context;
    EMU_TRY(healthy_context(&context));
    if (handle == NULL)
        return EMU_INVALID_VALUE;
    LOCKED;
    *handle = stream_new(context, blocking)->handle;
    emu_tally(EMU_LIVE_STREAMS, 1);
    return EMU_OK;
}

int emu_stream_destroy(void *handle) {
    struct emu_stream *stream;
    LOCKED;
    EMU_TRY(find_stream(handle, &stream));
    if (stream->is_default)
        return EMU_INVALID_HANDLE;
    int error = emu_device_error(stream->owner.context->device);
    stream_close(stream);
    emu_tally(EMU_LIVE_STREAMS, -1);
    return error;
}

int check_usable(struct emu_stream *stream) {
    EMU_TRY(emu_device_error(stream->owner.context->device));
    if (stream->spoiled)
        return EMU_CAPTURE_INVALIDATED;
    return stream->legacy && stream->blocking ? break_captures(stream->owner.context, true, EMU_CAPTURE_IMPLICIT)
                                              : EMU_OK;
}

int submit(struct emu_stream *stream, struct emu_work *work) {
    EMU_TRY(check_usable(stream));
    if (stream->capture != NULL)
        return capture_add(stream, work);
    enqueue(stream, work);
    return EMU_OK;
}

static int submit_to(int (*find)(void *, struct emu_stream **), void *handle, struct emu_work *work) {
    struct emu_stream *stream;
    LOCKED;
    int result = find(handle, &stream);
    if (result == EMU_OK)
        result = submit(stream, work);
    emu_work_release(work);
    return result;
}

int emu_submit(void *stream, struct emu_work *work) {
    return submit_to(look_up_stream, stream, work);
}

int submit_in_context(void *stream, struct emu_work *work) {
    return submit_to(find_stream, stream, work);
}

int emu_stream_synchronize(void *handle, int timeout_millis) {
    struct emu_stream *stream;
    LOCKED;
    EMU_TRY(find_stream(handle, &stream));
    if (stream->capture != NULL)
        return invalidate(stream->capture, EMU_CAPTURE_UNSUPPORTED);
    if (stream->spoiled)
        return EMU_CAPTURE_UNSUPPORTED;
    EMU_TRY(check_unsafe_call());
    if (timeout_millis != 0)
        reclaim_tasks(stream);
    if (stream->legacy && emu_device_error(stream->owner.context->device) == 0) {
        EMU_TRY(check_usable(stream));
        follow_implicit_order(stream);
    }
    return await_stream(stream, timeout_millis);
}

int emu_stream_query(void *stream) {
    int result = emu_stream_synchronize(stream, 0);
    return result == EMU_TIMEOUT ? EMU_NOT_READY : result;
}

int emu_device_synchronize(int timeout_millis) {
    struct context *context;
    EMU_TRY(any_context(&context));
    LOCKED;
    EMU_TRY(break_captures(traits.blocking_copy_breaks_captures ? NULL : context, false, EMU_CAPTURE_UNSUPPORTED));
    return await_device(context->device, timeout_millis);
}

void emu_hold_host_bytes(void *handle, size_t size) {
    struct emu_stream *stream;
    LOCKED;
    if (look_up_stream(handle, &stream) == EMU_OK) {
        stream->held_host_bytes += (int64_t)size;
        emu_spend(EMU_FILL_HOST_BYTES, (int64_t)size);
    }
}

static void run_host_call(struct emu_work *work, int device) {
    (void)device;
    const struct host_call *call = (struct host_call *)work;
    in_host_function = true;
    call->function(call->argument);
    in_host_function = false;
}

int emu_host_function(void *stream, void (*function)(void *), void *argument) {
    if (function == NULL)
        return EMU_INVALID_VALUE;
    struct host_call *call = emu_work_new(sizeof *call, run_host_call);
    call->function = function;
    call->argument = argument;
    return submit_in_context(stream, &call->work);
}
