/* A stream's queue, the thread that runs it, and waiting for it. */
#include "internal.h"

#include <time.h>
#include <unistd.h>

struct queued {
    struct emu_work *work;
    struct queued *next;
};

struct waiting {
    struct emu_work work;
    struct emu_mark mark;
};

struct emu_stream *streams;
static bool all_stalled, defaults_stalled;

void *emu_work_new(size_t size, void (*run)(struct emu_work *, int)) {
    struct emu_work *work = zeroed(size);
    work->run = run;
    work->references = 1;
    return work;
}

void emu_work_release(struct emu_work *work) {
    if (work == NULL || __atomic_sub_fetch(&work->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    if (work->drop != NULL)
        work->drop(work);
    free(work);
}

static void stream_release(struct emu_stream *stream) {
    if (stream != NULL && __atomic_sub_fetch(&stream->references, 1, __ATOMIC_ACQ_REL) == 0) {
        pthread_cond_destroy(&stream->wake);
        free(stream);
    }
}

void emu_mark_clear(struct emu_mark *mark) {
    stream_release(mark->stream);
    *mark = (struct emu_mark){0};
}

static struct emu_mark mark_copy(struct emu_mark mark) {
    if (mark.stream != NULL)
        __atomic_add_fetch(&mark.stream->references, 1, __ATOMIC_RELAXED);
    return mark;
}

static struct emu_mark end_of(struct emu_stream *stream) {
    return (struct emu_mark){stream, stream->submitted};
}

void mark_end(struct emu_mark *mark, struct emu_stream *stream) {
    emu_mark_clear(mark);
    *mark = mark_copy(end_of(stream));
}

bool reached(struct emu_mark mark) {
    return mark.stream == NULL || mark.stream->completed >= mark.sequence;
}

static int device_of(const struct emu_stream *stream) {
    return stream->owner.context->device;
}

static bool dead(const struct emu_stream *stream) {
    return emu_device_error(device_of(stream)) != 0 || !alive(stream->owner);
}

static bool held(const struct emu_stream *stream) {
    return (stream->stalled || all_stalled || (defaults_stalled && stream->is_default)) && !dead(stream);
}

static void retire(struct emu_stream *stream) {
    struct emu_stream **link = &streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    stream_release(stream);
}

static void run_first(struct emu_stream *stream) {
    struct queued *queued = stream->first;
    stream->first = queued->next;
    bool skipped = dead(stream);
    pthread_mutex_unlock(&core_lock);
    if (!skipped) {
        if (emu_knob(EMU_DELAY_MICROS) > 0)
            usleep((useconds_t)emu_knob(EMU_DELAY_MICROS));
        queued->work->run(queued->work, device_of(stream));
    }
    emu_work_release(queued->work);
    free(queued);
    pthread_mutex_lock(&core_lock);
    stream->completed++;
    pthread_cond_broadcast(&progress);
}

static void *serve(void *argument) {
    struct emu_stream *stream = argument;
    pthread_setname_np(pthread_self(), "emulated-stream");
    LOCKED;
    while (stream->first != NULL || !stream->closing) {
        if (stream->first == NULL || held(stream))
            pthread_cond_wait(&stream->wake, &core_lock);
        else
            run_first(stream);
    }
    retire(stream);
    return NULL;
}

void reclaim_tasks(struct emu_stream *stream) {
    emu_spend(EMU_FILL_HOST_BYTES, -stream->held_host_bytes);
    stream->held_host_bytes = 0;
}

size_t count_queued(int device, void (*run)(struct emu_work *, int)) {
    size_t count = 0;
    for (struct emu_stream *stream = streams; stream != NULL; stream = stream->next) {
        for (struct queued *queued = stream->first; queued != NULL && device_of(stream) == device; queued = queued->next)
            count += queued->work->run == run;
    }
    return count;
}

void stream_close(struct emu_stream *stream) {
    reclaim_tasks(stream);
    capture_abandon(stream);
    handle_drop(stream->handle);
    stream->closing = true;
    if (stream->started)
        pthread_cond_signal(&stream->wake);
    else
        retire(stream);
}

static void append(struct emu_stream *stream, struct emu_work *work) {
    struct queued *queued = zeroed(sizeof *queued);
    queued->work = work;
    __atomic_add_fetch(&work->references, 1, __ATOMIC_RELAXED);
    *(stream->first == NULL ? &stream->first : &stream->last->next) = queued;
    stream->last = queued;
    stream->submitted++;
    if (!stream->started) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve, stream) != 0)
            abort();
        pthread_detach(thread);
        stream->started = true;
    }
    pthread_cond_signal(&stream->wake);
}

static void run_waiting(struct emu_work *work, int device) {
    LOCKED;
    while (!reached(((struct waiting *)work)->mark) && emu_device_error(device) == 0)
        pthread_cond_wait(&progress, &core_lock);
}

static void drop_waiting(struct emu_work *work) {
    emu_mark_clear(&((struct waiting *)work)->mark);
}

void wait_in_stream(struct emu_stream *stream, struct emu_mark mark) {
    if (mark.stream == stream || reached(mark))
        return;
    struct waiting *waiting = emu_work_new(sizeof *waiting, run_waiting);
    waiting->work.drop = drop_waiting;
    waiting->mark = mark_copy(mark);
    append(stream, &waiting->work);
    emu_work_release(&waiting->work);
}

/* The legacy stream and the blocking streams of its context wait for each other. */
void follow_implicit_order(struct emu_stream *stream) {
    for (struct emu_stream *other = streams; other != NULL && stream->blocking; other = other->next) {
        if (other->blocking && other->legacy != stream->legacy && other->owner.context == stream->owner.context)
            wait_in_stream(stream, end_of(other));
    }
}

void enqueue(struct emu_stream *stream, struct emu_work *work) {
    follow_implicit_order(stream);
    if (work->order != NULL)
        wait_in_stream(stream, *work->order);
    append(stream, work);
    if (work->order != NULL)
        mark_end(work->order, stream);
}

int await(struct emu_mark awaited, int timeout_millis) {
    struct emu_mark mark = mark_copy(awaited);
    int64_t deadline = now_nanos() + timeout_millis * INT64_C(1000000);
    struct timespec until = {deadline / 1000000000, deadline % 1000000000};
    int result = EMU_OK;
    while (!reached(mark) && result == EMU_OK) {
        if (timeout_millis < 0)
            pthread_cond_wait(&progress, &core_lock);
        else if (timeout_millis == 0 || pthread_cond_clockwait(&progress, &core_lock, CLOCK_MONOTONIC, &until) != 0)
            result = EMU_TIMEOUT;
    }
    if (result == EMU_OK && mark.stream != NULL)
        result = emu_device_error(device_of(mark.stream));
    emu_mark_clear(&mark);
    return result;
}

int await_stream(struct emu_stream *stream, int timeout_millis) {
    return await(end_of(stream), timeout_millis);
}

int await_device(int device, int timeout_millis) {
    struct emu_mark *marks = NULL;
    size_t count = 0;
    for (struct emu_stream *stream = streams; stream != NULL; stream = stream->next) {
        if (device_of(stream) == device)
            reclaim_tasks(stream);
        if (device_of(stream) == device && !reached(end_of(stream))) {
            marks = resized(marks, count + 1, sizeof *marks);
            marks[count++] = mark_copy(end_of(stream));
        }
    }
    bool late = false;
    for (size_t i = 0; i < count; i++) {
        late = late || await(marks[i], timeout_millis) == EMU_TIMEOUT;
        emu_mark_clear(&marks[i]);
    }
    free(marks);
    return late ? EMU_TIMEOUT : emu_device_error(device);
}

void wake_streams(void) {
    for (struct emu_stream *stream = streams; stream != NULL; stream = stream->next)
        pthread_cond_signal(&stream->wake);
    pthread_cond_broadcast(&progress);
}

void release_stalls(void) {
    all_stalled = defaults_stalled = false;
    for (struct emu_stream *stream = streams; stream != NULL; stream = stream->next)
        stream->stalled = false;
    wake_streams();
}

/* The handle -1 stands for every stream, and 0 to 2 for the default streams of every context. */
int emu_stall(intptr_t handle, int stalled) {
    LOCKED;
    if (handle == -1 && !stalled) {
        release_stalls();
    } else if (handle <= 2) {
        *(handle == -1 ? &all_stalled : &defaults_stalled) = stalled;
    } else {
        /* Not through the table of handles, as a destroyed stream may still have work to release. */
        struct emu_stream *stream = streams;
        while (stream != NULL && stream->handle != (void *)handle)
            stream = stream->next;
        if (stream == NULL)
            return stalled ? EMU_INVALID_HANDLE : EMU_OK;
        stream->stalled = stalled;
    }
    wake_streams();
    return EMU_OK;
}
