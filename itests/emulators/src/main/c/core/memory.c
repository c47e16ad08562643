/* Device memory, pinned memory and host registration. */
#include "internal.h"

#include <stdio.h>
#include <sys/mman.h>

/* Device addresses lie in a window that the host cannot touch. They go round it, so a freed one is not soon reused. */
#define WINDOW_BYTES ((size_t)512 << 30)
enum { SMALL_ALIGNMENT = 512, POISONED_BYTES = 64 << 10 };

static uintptr_t window, cursor;

bool in_device_window(uintptr_t address) {
    return window != 0 && address - window < WINDOW_BYTES;
}

static uintptr_t next_device_address(size_t size) {
    if (window == 0)
        cursor = window = (uintptr_t)map_anonymous(WINDOW_BYTES, PROT_NONE);
    size_t alignment = size < EMU_GRANULE ? SMALL_ALIGNMENT : EMU_GRANULE;
    for (int laps = 0; window != 0 && laps < 2;) {
        uintptr_t base = (cursor + alignment) & -alignment;
        const struct emu_region *taken = region_overlapping(base, size);
        if (!in_device_window(base + size)) {
            cursor = window;
            laps++;
        } else if (taken != NULL) {
            cursor = taken->base + taken->size;
        } else {
            cursor = base + size;
            return base;
        }
    }
    return 0;
}

int charge(int device, int64_t bytes) {
    int64_t room = device < 0 ? emu_knob(EMU_PINNED_LIMIT) - emu_live(EMU_LIVE_PINNED_BYTES)
                              : emu_knob(EMU_DEVICE_BYTES) - devices[device].used_bytes;
    if (bytes > 0 && bytes > room)
        return EMU_OUT_OF_MEMORY;
    if (device >= 0)
        devices[device].used_bytes += bytes;
    emu_tally(device < 0 ? EMU_LIVE_PINNED_BYTES : EMU_LIVE_DEVICE_BYTES, bytes);
    return EMU_OK;
}

int emu_allocate(void **address, size_t size, enum emu_place place) {
    struct context *context;
    EMU_TRY(healthy_context(&context));
    if (address == NULL || size == 0)
        return EMU_INVALID_VALUE;
    if (size >= WINDOW_BYTES)
        return EMU_OUT_OF_MEMORY;
    bool on_device = place == EMU_ON_DEVICE;
    int payer = on_device ? context->device : -1;
    LOCKED;
    EMU_TRY(check_unsafe_call());
    EMU_TRY(charge(payer, (int64_t)size));
    void *backing = map_anonymous(size, PROT_READ | PROT_WRITE);
    uintptr_t base = on_device ? next_device_address(size) : (uintptr_t)backing;
    if (backing == NULL || base == 0) {
        if (backing != NULL)
            munmap(backing, size);
        charge(payer, -(int64_t)size);
        return EMU_OUT_OF_MEMORY;
    }
    /* No vendor promises zeros. */
    memset(backing, POISON, size < POISONED_BYTES ? size : POISONED_BYTES);
    region_add(on_device ? DEVICE_BLOCK : PINNED_BLOCK, base, size, backing)->owner =
        owned_by(emu_primary(context->device));
    emu_tally(on_device ? EMU_LIVE_DEVICE_BLOCKS : EMU_LIVE_PINNED_BLOCKS, 1);
    *address = (void *)base;
    return EMU_OK;
}

static struct emu_region *region_starting(const void *address, enum region_kind kind) {
    struct emu_region *region = region_at((uintptr_t)address);
    return region != NULL && region->base == (uintptr_t)address && region->kind == kind ? region : NULL;
}

static int waiting_frees[EMU_MAX_DEVICES];

bool emu_free_is_waiting(int device) {
    return __atomic_load_n(&waiting_frees[device], __ATOMIC_SEQ_CST) > 0;
}

/* On a lost device this reports the error and still frees, so that the tallies show what was never asked for. */
static int remove_block(const void *address, enum region_kind kind, enum emu_tally tally, int unknown) {
    struct context *context;
    EMU_TRY(any_context(&context));
    LOCKED;
    EMU_TRY(check_unsafe_call());
    struct emu_region *region = region_starting(address, kind);
    if (region != NULL && traits.free_waits) {
        int awaited = region->owner.context->device;
        __atomic_add_fetch(&waiting_frees[awaited], 1, __ATOMIC_SEQ_CST);
        await_device(awaited, -1);
        __atomic_sub_fetch(&waiting_frees[awaited], 1, __ATOMIC_SEQ_CST);
        region = region_starting(address, kind);
    }
    if (region == NULL)
        return unknown;
    int device = region->owner.context->device;
    charge(kind == DEVICE_BLOCK ? device : -1, -(int64_t)region->size);
    emu_tally(tally, -1);
    region_remove(region);
    return emu_device_error(device);
}

int emu_free(const void *address, enum emu_place place) {
    return place == EMU_ON_DEVICE ? remove_block(address, DEVICE_BLOCK, EMU_LIVE_DEVICE_BLOCKS, EMU_INVALID_VALUE)
                                  : remove_block(address, PINNED_BLOCK, EMU_LIVE_PINNED_BLOCKS, EMU_INVALID_VALUE);
}

static bool is_writable(uintptr_t base, size_t size) {
    FILE *maps = fopen("/proc/self/maps", "re");
    bool writable = true;
    uintptr_t start, end;
    char access[5];
    while (maps != NULL && fscanf(maps, "%lx-%lx %4s%*[^\n]", &start, &end, access) == 3 && start < base + size)
        writable &= end <= base || access[1] == 'w';
    if (maps != NULL)
        fclose(maps);
    return writable;
}

int emu_register(const void *address, size_t size, bool read_only) {
    struct context *context;
    EMU_TRY(healthy_context(&context));
    uintptr_t base = (uintptr_t)address;
    LOCKED;
    if (base == 0 || size == 0 || size >= WINDOW_BYTES || in_device_window(base))
        return EMU_INVALID_VALUE;
    EMU_TRY(check_unsafe_call());
    if (region_overlapping(base, size) != NULL)
        return EMU_ALREADY_REGISTERED;
    if (traits.registers_for_writing && !read_only && !is_writable(base, size))
        return EMU_INVALID_VALUE;
    EMU_TRY(charge(-1, (int64_t)size));
    struct emu_region *region = region_add(REGISTRATION, base, size, (void *)base);
    region->owner = owned_by(emu_primary(context->device));
    region->read_only = read_only;
    emu_tally(EMU_LIVE_HOST_REGISTRATIONS, 1);
    return EMU_OK;
}

int emu_unregister(const void *address) {
    return remove_block(address, REGISTRATION, EMU_LIVE_HOST_REGISTRATIONS, EMU_NOT_REGISTERED);
}

int emu_memory_info(size_t *free_bytes, size_t *total_bytes) {
    struct context *context;
    EMU_TRY(healthy_context(&context));
    if (free_bytes == NULL || total_bytes == NULL)
        return EMU_INVALID_VALUE;
    LOCKED;
    int64_t room = emu_knob(EMU_DEVICE_BYTES) - devices[context->device].used_bytes;
    *total_bytes = (size_t)emu_knob(EMU_DEVICE_BYTES);
    *free_bytes = room > 0 ? (size_t)room : 0;
    return EMU_OK;
}
