/* What the files of the core share. One lock guards all of it, and functions here expect it held. */
#pragma once

#include "emu.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(hidden)

/* Where the vendors behave differently. */
struct traits {
    const char *name;
    int illegal_address;
    bool implicit_context;
    bool legacy_streams;
    bool free_waits;
    bool streams_need_their_context;
    bool blocking_copy_breaks_captures;
    bool captured_copies_need_pinning;
    bool failed_capture_spoils_stream;
    bool events_follow_their_stream;
    bool peers_need_enabling;
    bool registers_for_writing;
};
extern const struct traits traits;

extern pthread_mutex_t core_lock;
/* Signalled whenever a stream finishes a piece of work. */
extern pthread_cond_t progress;

static inline void unlock_core(int *unused) {
    (void)unused;
    pthread_mutex_unlock(&core_lock);
}
#define LOCKED int locked_ __attribute__((cleanup(unlock_core), unused)) = pthread_mutex_lock(&core_lock)

void *zeroed(size_t size);
void *resized(void *array, size_t count, size_t size);
int64_t now_nanos(void);

struct context {
    int device;
    int references;
    /* Changes when the context is destroyed, which kills whatever was made in it. */
    unsigned generation;
    void *default_stream;
};

struct owner {
    struct context *context;
    unsigned generation;
};

struct device {
    int error;
    int64_t used_bytes;
    bool peers[EMU_MAX_DEVICES];
};
extern struct device devices[EMU_MAX_DEVICES];
extern __thread bool in_host_function;

/* The first fails on a lost device. The second does not, for calls that release something. */
int healthy_context(struct context **context);
int any_context(struct context **context);
struct owner owned_by(struct context *context);
bool alive(struct owner owner);
void lose_device(int device, int code);

/* Handles are never addresses, so a stale or invented one is refused and not followed. */
enum kind { STREAM = 1, EVENT, GRAPH, EXECUTABLE, MODULE, FUNCTION, PHYSICAL };
void *handle_new(enum kind kind, void *object);
void *handle_find(enum kind kind, void *handle);
void handle_drop(void *handle);

/* What new memory is filled with. */
enum { POISON = 0xa5 };

enum region_kind { DEVICE_BLOCK, PINNED_BLOCK, REGISTRATION, ADDRESS_RANGE };

struct emu_region {
    enum region_kind kind;
    uintptr_t base;
    size_t size;
    /* Where the emulated device reads and writes. For device memory the host never learns of it. */
    unsigned char *backing;
    struct owner owner;
    uint64_t serial;
    int references;
    /* For an address range: one for each granule. */
    struct granule *granules;
    bool read_only;
};

struct granule {
    struct physical *physical;
    int device;
    /* One bit for each device. */
    unsigned device_access, device_writes;
};

struct emu_region *region_add(enum region_kind kind, uintptr_t base, size_t size, void *backing);
struct emu_region *region_at(uintptr_t address);
struct emu_region *region_overlapping(uintptr_t base, size_t size);
/* Whether the start of a range is pinned or mapped for reading alone. */
bool is_read_only(uintptr_t address);
void region_remove(struct emu_region *region);
void *map_anonymous(size_t size, int protection);
bool in_device_window(uintptr_t address);
/* Counts bytes against a device, or for -1 against the limit of pinned memory. */
int charge(int device, int64_t bytes);

struct emu_stream {
    void *handle;
    struct owner owner;
    bool is_default, legacy, blocking, stalled, closing, started;
    uint64_t submitted, completed;
    struct queued *first, *last;
    pthread_cond_t wake;
    struct capture *capture;
    /* While in another stream's capture: pieces of work added, and how many of them have been waited for. */
    uint64_t captured, joined;
    /* Its capture has failed to end, and it is of no more use. */
    bool spoiled;
    int64_t held_host_bytes;
    int references;
    struct emu_stream *next;
};
extern struct emu_stream *streams;

/* The first needs a current context only for a default stream; the second always does. */
int look_up_stream(void *handle, struct emu_stream **stream);
int find_stream(void *handle, struct emu_stream **stream);
int check_usable(struct emu_stream *stream);
/* Takes the lock, and consumes the work. */
int submit_in_context(void *stream, struct emu_work *work);
void enqueue(struct emu_stream *stream, struct emu_work *work);
int submit(struct emu_stream *stream, struct emu_work *work);
void wait_in_stream(struct emu_stream *stream, struct emu_mark mark);
void mark_end(struct emu_mark *mark, struct emu_stream *stream);
bool reached(struct emu_mark mark);
/* These three let go of the lock while they wait. */
int await(struct emu_mark mark, int timeout_millis);
int await_stream(struct emu_stream *stream, int timeout_millis);
int await_device(int device, int timeout_millis);
void reclaim_tasks(struct emu_stream *stream);
size_t count_queued(int device, void (*run)(struct emu_work *, int));
void release_stalls(void);
void wake_streams(void);
void stream_close(struct emu_stream *stream);
void follow_implicit_order(struct emu_stream *stream);
void close_default_stream(struct context *context);

struct capture {
    uint64_t id;
    enum emu_capture_mode mode;
    pthread_t thread;
    bool invalidated;
    struct emu_stream *origin;
    struct graph *graph;
};

int capture_add(struct emu_stream *stream, struct emu_work *work);
struct capture *capture_by_id(uint64_t id);
int invalidate(struct capture *capture, int status);
void capture_abandon(struct emu_stream *stream);
/* For calls that the global and thread-local modes forbid. */
int check_unsafe_call(void);
/* For calls that no mode allows. A null context stands for all. */
int break_captures(struct context *context, bool only_blocking, int status);

#pragma GCC visibility pop
