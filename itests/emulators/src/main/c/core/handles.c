/* The lock, the table of handles, and small helpers. */
#include "internal.h"

#include <time.h>

pthread_mutex_t core_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t progress = PTHREAD_COND_INITIALIZER;

/* A handle is 15 bits of serial number, 28 of slot and 4 of zeros, so it looks like a pointer. */
enum { SLOT_SHIFT = 4, SERIAL_SHIFT = 32, SERIALS = 0x7fff };

static struct slot {
    enum kind kind;
    void *handle, *object;
    size_t next_free;
} *slots;
static size_t slot_count, first_free = SIZE_MAX;

static void *or_abort(void *memory) {
    if (memory == NULL)
        abort();
    return memory;
}

void *zeroed(size_t size) {
    return or_abort(calloc(1, size));
}

void *resized(void *array, size_t count, size_t size) {
    return or_abort(reallocarray(array, count, size));
}

int64_t now_nanos(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static size_t slot_of(void *handle) {
    return (uint32_t)(uintptr_t)handle >> SLOT_SHIFT;
}

void *handle_new(enum kind kind, void *object) {
    static uintptr_t serial;
    size_t index = first_free;
    if (index == SIZE_MAX) {
        index = slot_count++;
        slots = resized(slots, slot_count, sizeof *slots);
    } else {
        first_free = slots[index].next_free;
    }
    void *handle = (void *)((serial++ % SERIALS + 1) << SERIAL_SHIFT | index << SLOT_SHIFT);
    slots[index] = (struct slot){.kind = kind, .handle = handle, .object = object};
    return handle;
}

void *handle_find(enum kind kind, void *handle) {
    size_t index = slot_of(handle);
    return index < slot_count && slots[index].handle == handle && slots[index].kind == kind ? slots[index].object
                                                                                            : NULL;
}

void handle_drop(void *handle) {
    size_t index = slot_of(handle);
    slots[index] = (struct slot){.next_free = first_free};
    first_free = index;
}
