/* Capture, and graphs. A graph is its work in the order of capture, which respects every dependency. */
#include "internal.h"

struct graph {
    struct owner owner;
    struct emu_work **work;
    size_t count;
};

static __thread enum emu_capture_mode thread_mode;

static void graph_append(struct graph *graph, struct emu_work *work) {
    __atomic_add_fetch(&work->references, 1, __ATOMIC_RELAXED);
    graph->work = resized(graph->work, graph->count + 1, sizeof *graph->work);
    graph->work[graph->count++] = work;
}

static struct graph *graph_new(struct owner owner) {
    struct graph *graph = zeroed(sizeof *graph);
    graph->owner = owner;
    emu_tally(EMU_LIVE_GRAPHS, 1);
    return graph;
}

static void graph_free(struct graph *graph) {
    for (size_t i = 0; i < graph->count; i++)
        emu_work_release(graph->work[i]);
    free(graph->work);
    free(graph);
    emu_tally(EMU_LIVE_GRAPHS, -1);
}

int invalidate(struct capture *capture, int status) {
    capture->invalidated = true;
    return status;
}

struct capture *capture_by_id(uint64_t id) {
    for (struct emu_stream *stream = streams; stream != NULL; stream = stream->next) {
        if (stream->capture != NULL && stream->capture->id == id)
            return stream->capture;
    }
    return NULL;
}

static bool forbids_unsafe_calls(const struct capture *capture) {
    if (capture == NULL || capture->mode == EMU_RELAXED || thread_mode == EMU_RELAXED)
        return false;
    return pthread_equal(capture->thread, pthread_self()) || (capture->mode == EMU_GLOBAL && thread_mode == EMU_GLOBAL);
}

int check_unsafe_call(void) {
    int result = EMU_OK;
    for (struct emu_stream *stream = streams; stream != NULL && thread_mode != EMU_RELAXED; stream = stream->next) {
        if (forbids_unsafe_calls(stream->capture))
            result = invalidate(stream->capture, EMU_CAPTURE_UNSUPPORTED);
    }
    return result;
}

bool emu_blocking_is_forbidden(void) {
    LOCKED;
    struct emu_stream *stream = streams;
    while (stream != NULL && !forbids_unsafe_calls(stream->capture))
        stream = stream->next;
    return stream != NULL;
}

int break_captures(struct context *context, bool only_blocking, int status) {
    int result = EMU_OK;
    for (struct emu_stream *stream = streams; stream != NULL; stream = stream->next) {
        if (stream->capture != NULL && (context == NULL || stream->owner.context == context) &&
            (stream->blocking || !only_blocking))
            result = invalidate(stream->capture, status);
    }
    return result;
}

int capture_add(struct emu_stream *stream, struct emu_work *work) {
    if (stream->capture->invalidated)
        return EMU_CAPTURE_INVALIDATED;
    graph_append(stream->capture->graph, work);
    stream->captured++;
    return EMU_OK;
}

/* Takes every stream out of the capture, and says whether the graph is sound. */
static int capture_finish(struct capture *capture) {
    int result = capture->invalidated ? EMU_CAPTURE_INVALIDATED : EMU_OK;
    for (struct emu_stream *stream = streams; stream != NULL; stream = stream->next) {
        if (stream->capture != capture)
            continue;
        if (stream != capture->origin && stream->joined < stream->captured && result == EMU_OK)
            result = EMU_CAPTURE_UNJOINED;
        stream->capture = NULL;
        stream->captured = stream->joined = 0;
    }
    free(capture);
    return result;
}

void capture_abandon(struct emu_stream *stream) {
    struct capture *capture = stream->capture;
    if (capture != NULL && capture->origin == stream) {
        graph_free(capture->graph);
        capture_finish(capture);
    } else if (capture != NULL) {
        capture->invalidated |= stream->joined < stream->captured;
        stream->capture = NULL;
    }
}

static bool is_mode(int mode) {
    return mode >= EMU_GLOBAL && mode <= EMU_RELAXED;
}

int emu_capture_begin(void *handle, int mode) {
    static uint64_t serial;
    struct emu_stream *stream;
    LOCKED;
    EMU_TRY(find_stream(handle, &stream));
    if (!is_mode(mode))
        return EMU_INVALID_VALUE;
    if (stream->legacy)
        return EMU_CAPTURE_UNSUPPORTED;
    EMU_TRY(check_usable(stream));
    if (stream->capture != NULL)
        return EMU_ILLEGAL_STATE;
    stream->capture = zeroed(sizeof *stream->capture);
    *stream->capture = (struct capture){++serial, mode, pthread_self(), false, stream, graph_new(stream->owner)};
    return EMU_OK;
}

int emu_capture_end(void *handle, void **graph_handle, bool executable) {
    struct emu_stream *stream;
    LOCKED;
    EMU_TRY(find_stream(handle, &stream));
    struct capture *capture = stream->capture;
    if (graph_handle == NULL)
        return EMU_INVALID_VALUE;
    *graph_handle = NULL;
    if (stream->spoiled) {
        emu_misuse("the capture has failed to end once, and the real library crashes at the second time");
        return traits.illegal_address;
    }
    if (capture == NULL)
        return EMU_ILLEGAL_STATE;
    if (capture->origin != stream)
        return invalidate(capture, EMU_CAPTURE_UNMATCHED);
    if (capture->mode != EMU_RELAXED && !pthread_equal(capture->thread, pthread_self()))
        return invalidate(capture, EMU_CAPTURE_WRONG_THREAD);
    struct graph *graph = capture->graph;
    int result = capture_finish(capture);
    stream->spoiled = result != EMU_OK && traits.failed_capture_spoils_stream;
    if (result == EMU_OK)
        result = emu_device_error(stream->owner.context->device);
    if (result == EMU_OK)
        *graph_handle = handle_new(executable ? EXECUTABLE : GRAPH, graph);
    else
        graph_free(graph);
    return result;
}

int emu_capture_state(void *handle, int *state) {
    struct emu_stream *stream;
    LOCKED;
    EMU_TRY(look_up_stream(handle, &stream));
    if (state == NULL)
        return EMU_INVALID_VALUE;
    for (struct emu_stream *other = streams; other != NULL && stream->legacy; other = other->next) {
        if (other->capture != NULL && other->blocking && other->owner.context == stream->owner.context)
            return EMU_LEGACY_UNUSABLE;
    }
    if (stream->capture == NULL)
        *state = stream->spoiled ? EMU_INVALIDATED : EMU_NOT_CAPTURING;
    else
        *state = stream->capture->invalidated ? EMU_INVALIDATED : EMU_CAPTURING;
    return EMU_OK;
}

int emu_capture_forbid(void *handle) {
    struct emu_stream *stream;
    LOCKED;
    EMU_TRY(look_up_stream(handle, &stream));
    return stream->capture != NULL ? invalidate(stream->capture, EMU_CAPTURE_UNSUPPORTED) : EMU_OK;
}

int emu_capture_exchange_mode(int *mode) {
    if (mode == NULL || !is_mode(*mode))
        return EMU_INVALID_VALUE;
    int previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return EMU_OK;
}

static int find_graph(void *handle, bool executable, struct graph **graph) {
    struct context *context;
    EMU_TRY(any_context(&context));
    *graph = handle_find(executable ? EXECUTABLE : GRAPH, handle);
    return *graph != NULL && alive((*graph)->owner) ? EMU_OK : EMU_INVALID_VALUE;
}

int emu_graph_instantiate(void **executable, void *handle) {
    struct graph *graph;
    LOCKED;
    EMU_TRY(find_graph(handle, false, &graph));
    EMU_TRY(emu_device_error(graph->owner.context->device));
    if (executable == NULL)
        return EMU_INVALID_VALUE;
    struct graph *copy = graph_new(graph->owner);
    for (size_t i = 0; i < graph->count; i++)
        graph_append(copy, graph->work[i]);
    *executable = handle_new(EXECUTABLE, copy);
    return EMU_OK;
}

int emu_graph_launch(void *executable, void *stream_handle) {
    struct graph *graph;
    struct emu_stream *stream;
    LOCKED;
    EMU_TRY(find_graph(executable, true, &graph));
    EMU_TRY(find_stream(stream_handle, &stream));
    EMU_TRY(check_usable(stream));
    if (stream->capture != NULL)
        return invalidate(stream->capture, EMU_CAPTURE_UNSUPPORTED);
    for (size_t i = 0; i < graph->count; i++)
        enqueue(stream, graph->work[i]);
    return EMU_OK;
}

int emu_graph_destroy(void *handle, bool executable) {
    struct graph *graph;
    LOCKED;
    EMU_TRY(find_graph(handle, executable, &graph));
    int error = emu_device_error(graph->owner.context->device);
    handle_drop(handle);
    graph_free(graph);
    return error;
}
