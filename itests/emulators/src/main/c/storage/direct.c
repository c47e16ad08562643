#include "direct.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Linux's limit on one read or write, which hipFile takes over. */
#define LONGEST_TRANSFER 0x7ffff000

/* A registered file, buffer or stream. The tally that counts it is its kind. */
struct entry {
    enum emu_tally kind;
    const void *key;
    size_t size;
    int descriptor;
    dev_t device;
    ino_t inode;
    struct entry *next;
};

struct request {
    struct emu_work work;
    bool writing;
    void *handle, *base;
    size_t *size;
    off_t *file_offset, *buffer_offset;
    ssize_t *result;
    struct emu_span start;
    enum direct_manner manner;
    int64_t pinned;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *entries;

static int misuse(int error, const char *what) {
    emu_misuse(what);
    return error;
}

static bool same(const struct entry *a, const struct entry *b) {
    return a->kind == b->kind &&
           (a->key == b->key || (a->kind == EMU_LIVE_FILE_HANDLES && a->descriptor == b->descriptor));
}

static struct entry **place_of(const struct entry *wanted) {
    struct entry **place = &entries;
    while (*place != NULL && !same(*place, wanted))
        place = &(*place)->next;
    return place;
}

static bool add(struct entry entry) {
    pthread_mutex_lock(&lock);
    struct entry **place = place_of(&entry);
    bool added = *place == NULL && (*place = malloc(sizeof entry)) != NULL;
    if (added) {
        **place = entry;
        emu_tally(entry.kind, 1);
    }
    pthread_mutex_unlock(&lock);
    return added;
}

static bool find(struct entry *found, enum emu_tally kind, const void *key) {
    pthread_mutex_lock(&lock);
    const struct entry *entry = *place_of(&(struct entry){.kind = kind, .key = key, .descriptor = -1});
    if (entry != NULL)
        *found = *entry;
    pthread_mutex_unlock(&lock);
    return entry != NULL;
}

static bool drop(enum emu_tally kind, const void *key) {
    pthread_mutex_lock(&lock);
    struct entry **place = place_of(&(struct entry){.kind = kind, .key = key, .descriptor = -1}), *entry = *place;
    bool dropped = entry != NULL;
    if (dropped) {
        *place = entry->next;
        emu_tally(kind, -1);
        free(entry);
    }
    pthread_mutex_unlock(&lock);
    return dropped;
}

int direct_open(void) {
    emu_tally(EMU_LIVE_FILE_DRIVERS, 1);
    return 0;
}

int direct_close(void) {
    if (emu_live(EMU_LIVE_FILE_DRIVERS) == 0)
        return misuse(DIRECT_NOT_OPEN, "the driver is not open");
    emu_tally(EMU_LIVE_FILE_DRIVERS, -1);
    return 0;
}

/* The real libraries open themselves on first use, and are then never closed. These insist on being opened. */
static int check_open(void) {
    return emu_live(EMU_LIVE_FILE_DRIVERS) > 0 ? 0 : misuse(DIRECT_NOT_OPEN, "the driver is not open");
}

static int check_context(void) {
    int device;
    if (emu_current_device(&device) != EMU_OK)
        return misuse(DIRECT_DRIVER_ERROR, "no live context is current");
    return emu_device_error(device) != 0 ? DIRECT_DRIVER_ERROR : 0;
}

int direct_register_file(void **handle, int descriptor) {
    static uintptr_t serial;
    struct stat file;
    EMU_TRY(check_open());
    if (handle == NULL || fstat(descriptor, &file) != 0)
        return misuse(DIRECT_INVALID_VALUE, "not an open descriptor");
    int flags = fcntl(descriptor, F_GETFL);
    if (!S_ISREG(file.st_mode))
        return DIRECT_FILE_TYPE;
    if ((flags & (O_APPEND | O_NONBLOCK | O_NOATIME)) != 0)
        return DIRECT_OPEN_FLAG;
    if (emu_knob(EMU_NEEDS_O_DIRECT) && (flags & O_DIRECT) == 0)
        return DIRECT_NEEDS_O_DIRECT;
    void *key = (void *)__atomic_add_fetch(&serial, 0x1000, __ATOMIC_RELAXED);
    if (!add((struct entry){EMU_LIVE_FILE_HANDLES, key, 0, descriptor, file.st_dev, file.st_ino, NULL}))
        return misuse(DIRECT_HANDLE_REGISTERED, "the descriptor is already registered");
    *handle = key;
    return 0;
}

void direct_deregister_file(void *handle) {
    if (!drop(EMU_LIVE_FILE_HANDLES, handle))
        emu_misuse("the file is not registered");
}

int direct_register_buffer(const void *base, size_t size, int flags) {
    struct emu_span span;
    EMU_TRY(check_open());
    EMU_TRY(check_context());
    if (base == NULL || size == 0 || flags != 0)
        return misuse(DIRECT_INVALID_VALUE, "an invalid argument");
    if (emu_describe(base).place != EMU_ON_DEVICE)
        return DIRECT_NOT_DEVICE_MEMORY;
    if (emu_span_of(&span, base, size) != EMU_OK)
        return misuse(DIRECT_PAST_ALLOCATION, "the range passes the end of its allocation");
    return add((struct entry){.kind = EMU_LIVE_FILE_BUFFERS, .key = base, .size = size}) ? 0 : DIRECT_BUFFER_REGISTERED;
}

int direct_deregister_buffer(const void *base) {
    if (!drop(EMU_LIVE_FILE_BUFFERS, base))
        return misuse(DIRECT_BUFFER_UNKNOWN, "the buffer is not registered");
    if (emu_describe(base).place != EMU_ON_DEVICE)
        emu_misuse("the buffer was freed while it was registered");
    return 0;
}

int direct_register_stream(void *stream, unsigned flags) {
    void *own_handle;
    int device;
    EMU_TRY(check_open());
    if (flags > 0xf || emu_stream_identify(stream, &own_handle, &device) != EMU_OK ||
        !add((struct entry){.kind = EMU_LIVE_FILE_STREAMS, .key = stream}))
        return misuse(DIRECT_INVALID_VALUE, "bad flags, or a stream that is unknown or already registered");
    return 0;
}

int direct_deregister_stream(void *stream) {
    return drop(EMU_LIVE_FILE_STREAMS, stream) ? 0 : misuse(DIRECT_INVALID_VALUE, "the stream is not registered");
}

ssize_t direct_failure(int code) {
    if (code > 5000)
        return -code;
    errno = code;
    return -1;
}

/* The real libraries cope with any alignment, so O_DIRECT is left behind by opening the file again. */
static ssize_t move_bytes(bool writing, const struct entry *file, unsigned char *bytes, size_t size, off_t offset) {
    struct stat now;
    if (fstat(file->descriptor, &now) != 0 || now.st_dev != file->device || now.st_ino != file->inode)
        return direct_failure(misuse(EBADF, "the descriptor was closed while it was registered"));
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file->descriptor);
    int descriptor = open(path, (fcntl(file->descriptor, F_GETFL) & O_ACCMODE) | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    size_t done = 0;
    ssize_t step = 1;
    while (done < size && step > 0) {
        step = writing ? pwrite(descriptor, bytes + done, size - done, offset + (off_t)done)
                       : pread(descriptor, bytes + done, size - done, offset + (off_t)done);
        done += step > 0 ? (size_t)step : 0;
    }
    int error = errno;
    close(descriptor);
    return step < 0 && done == 0 ? direct_failure(error) : (ssize_t)done;
}

static ssize_t transfer(bool writing, void *handle, const void *base, size_t size, off_t file_offset,
                        off_t buffer_offset, int device) {
    struct entry file, buffer;
    struct emu_span span;
    struct emu_view view;
    if (!find(&file, EMU_LIVE_FILE_HANDLES, handle))
        return -misuse(DIRECT_HANDLE_UNKNOWN, "the file is not registered");
    if (file_offset < 0 || buffer_offset < 0 || size > INT64_MAX)
        return -misuse(DIRECT_INVALID_VALUE, "a negative offset or size");
    if (find(&buffer, EMU_LIVE_FILE_BUFFERS, base) && (size_t)buffer_offset + size > buffer.size)
        return -misuse(DIRECT_PAST_REGISTRATION, "the range passes the end of the registration");
    if (emu_span_of(&span, (const char *)base + buffer_offset, size) != EMU_OK)
        return -misuse(DIRECT_PAST_ALLOCATION, "the range passes the end of its allocation");
    if (size > 0 && span.place != EMU_ON_DEVICE)
        return -DIRECT_NOT_DEVICE_MEMORY;
    if (emu_knob(EMU_TRANSFER_ERROR) != 0)
        return direct_failure((int)emu_knob(EMU_TRANSFER_ERROR));
    if (!emu_view_open(&view, &span, device))
        return -DIRECT_DRIVER_ERROR;
    size_t limit = (size_t)emu_knob(EMU_TRANSFER_LIMIT);
    ssize_t result = move_bytes(writing, &file, view.bytes, limit != 0 && limit < size ? limit : size, file_offset);
    emu_view_close(&view);
    return result;
}

ssize_t direct_transfer(bool writing, void *handle, const void *base, size_t size, off_t file_offset,
                        off_t buffer_offset) {
    int device = 0;
    EMU_TRY(-check_open());
    EMU_TRY(-check_context());
    emu_current_device(&device);
    return transfer(writing, handle, base, size, file_offset, buffer_offset, device);
}

static void run_request(struct emu_work *work, int device) {
    const struct request *request = (struct request *)work;
    struct emu_view still_there;
    if (!emu_view_open(&still_there, &request->start, device))
        return;
    *request->result = transfer(request->writing, request->handle, request->base, *request->size, *request->file_offset,
                                *request->buffer_offset, device);
    if (*request->result == -1 && request->manner == DIRECT_NEGATES_ERRNO)
        *request->result = -errno;
    emu_view_close(&still_there);
}

static void drop_request(struct emu_work *work) {
    emu_tally(EMU_LIVE_PINNED_BYTES, -((struct request *)work)->pinned);
}

int direct_submit(enum direct_manner manner, bool writing, void *handle, void *base, size_t *size, off_t *file_offset,
                  off_t *buffer_offset, ssize_t *result, void *stream) {
    struct entry file;
    struct emu_span start;
    EMU_TRY(check_open());
    EMU_TRY(check_context());
    if (size == NULL || file_offset == NULL || buffer_offset == NULL || result == NULL)
        return misuse(DIRECT_INVALID_VALUE, "a null pointer");
    if (!find(&file, EMU_LIVE_FILE_HANDLES, handle))
        return misuse(DIRECT_HANDLE_UNKNOWN, "the file is not registered");
    if (emu_span_of(&start, base, 1) != EMU_OK || start.place != EMU_ON_DEVICE)
        return DIRECT_NOT_DEVICE_MEMORY;
    if (emu_capture_forbid(stream) != EMU_OK)
        return misuse(DIRECT_DRIVER_ERROR, "the stream is unknown or in a capture");
    int64_t pinned = manner != DIRECT_PINS_ITS_SIZE ? 0 : *size < LONGEST_TRANSFER ? (int64_t)*size : LONGEST_TRANSFER;
    if (emu_live(EMU_LIVE_PINNED_BYTES) + pinned > emu_knob(EMU_PINNED_LIMIT) && pinned > 0)
        return DIRECT_DRIVER_ERROR;
    emu_tally(EMU_LIVE_PINNED_BYTES, pinned);
    struct request *request = emu_work_new(sizeof *request, run_request);
    *request = (struct request){request->work, writing, handle, base,   size,  file_offset,
                                buffer_offset, result,  start,  manner, pinned};
    request->work.drop = drop_request;
    return emu_submit(stream, &request->work) == EMU_OK ? 0 : DIRECT_DRIVER_ERROR;
}
