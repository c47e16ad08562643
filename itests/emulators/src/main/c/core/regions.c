/* The map of every address that the emulator knows, and checked access to it. */
#include "internal.h"

#include <sys/mman.h>

/* Sorted by base; no two overlap. */
static struct emu_region **regions;
static size_t region_count;

void *map_anonymous(size_t size, int protection) {
    void *memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static size_t first_ending_after(uintptr_t address) {
    size_t low = 0, high = region_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (regions[middle]->base + regions[middle]->size > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct emu_region *region_overlapping(uintptr_t base, size_t size) {
    size_t index = first_ending_after(base);
    return index < region_count && regions[index]->base < base + size ? regions[index] : NULL;
}

struct emu_region *region_at(uintptr_t address) {
    struct emu_region *region = region_overlapping(address, 1);
    return region != NULL && alive(region->owner) ? region : NULL;
}

struct emu_region *region_add(enum region_kind kind, uintptr_t base, size_t size, void *backing) {
    static uint64_t serial;
    struct emu_region *region = zeroed(sizeof *region);
    *region = (struct emu_region){kind, base, size, backing, .serial = ++serial, .references = 1};
    size_t index = first_ending_after(base);
    regions = resized(regions, region_count + 1, sizeof *regions);
    memmove(regions + index + 1, regions + index, (region_count++ - index) * sizeof *regions);
    regions[index] = region;
    return region;
}

static void region_release(struct emu_region *region) {
    if (__atomic_sub_fetch(&region->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    if (region->kind != REGISTRATION)
        munmap(region->backing, region->size);
    if (region->kind == ADDRESS_RANGE)
        munmap((void *)region->base, region->size);
    free(region->granules);
    free(region);
}

void region_remove(struct emu_region *region) {
    size_t index = first_ending_after(region->base);
    memmove(regions + index, regions + index + 1, (--region_count - index) * sizeof *regions);
    region_release(region);
}

static const struct granule *granule_at(const struct emu_region *region, uintptr_t address) {
    return &region->granules[(address - region->base) / EMU_GRANULE];
}

/* Whether the range is in the region, and open to one of a set of devices. */
static bool covers(const struct emu_region *region, uintptr_t address, size_t size, unsigned any_of) {
    if (size > region->base + region->size - address)
        return false;
    if (region->kind == ADDRESS_RANGE && size > 0) {
        for (const struct granule *g = granule_at(region, address); g <= granule_at(region, address + size - 1); g++) {
            if ((g->device_access & any_of) == 0)
                return false;
        }
    }
    return true;
}

bool is_read_only(uintptr_t address) {
    const struct emu_region *region = region_at(address);
    if (region != NULL && region->kind == ADDRESS_RANGE)
        return granule_at(region, address)->device_writes == 0;
    return region != NULL && region->read_only;
}

static struct emu_pointer describe(const struct emu_region *region, uintptr_t address) {
    if (region == NULL || (region->kind == ADDRESS_RANGE && granule_at(region, address)->physical == NULL))
        return (struct emu_pointer){.place = EMU_PAGEABLE, .device = -1};
    struct emu_pointer pointer = {.base = region->base, .size = region->size};
    if (region->kind == ADDRESS_RANGE) {
        int device = granule_at(region, address)->device;
        pointer.place = device < 0 ? EMU_PINNED : EMU_ON_DEVICE;
        pointer.device = device < 0 ? 0 : device;
    } else {
        pointer.place = region->kind == DEVICE_BLOCK ? EMU_ON_DEVICE : EMU_PINNED;
        pointer.device = region->owner.context->device;
    }
    return pointer;
}

struct emu_pointer emu_describe(const void *address) {
    LOCKED;
    return describe(region_at((uintptr_t)address), (uintptr_t)address);
}

int emu_span_of(struct emu_span *span, const void *pointer, size_t size) {
    uintptr_t address = (uintptr_t)pointer;
    LOCKED;
    const struct emu_region *region = region_at(address);
    *span = (struct emu_span){address, size, region != NULL ? region->serial : 0, describe(region, address).place};
    if (size == 0)
        return EMU_OK;
    if (region != NULL)
        return covers(region, address, size, ~0U) ? EMU_OK : EMU_INVALID_VALUE;
    return address == 0 || in_device_window(address) ? EMU_INVALID_VALUE : EMU_OK;
}

bool emu_view_open(struct emu_view *view, const struct emu_span *span, int device) {
    *view = (struct emu_view){(unsigned char *)span->address, NULL};
    if (span->allocation == 0 || span->size == 0)
        return true;
    LOCKED;
    struct emu_region *region = region_at(span->address);
    bool freed = region == NULL || region->serial != span->allocation;
    if (freed || !covers(region, span->address, span->size, 1U << device)) {
        emu_misuse(freed ? "its memory was freed before it ran" : "its memory is not mapped for this device");
        lose_device(device, traits.illegal_address);
        return false;
    }
    __atomic_add_fetch(&region->references, 1, __ATOMIC_RELAXED);
    *view = (struct emu_view){region->backing + (span->address - region->base), region};
    return true;
}

void emu_view_close(struct emu_view *view) {
    if (view->region != NULL)
        region_release(view->region);
    view->region = NULL;
}

/* Lets a test read or write device memory at once, with no stream and no context. */
int emu_access(void *address, void *host, size_t size, int writing) {
    struct emu_span span;
    struct emu_view view;
    EMU_TRY(emu_span_of(&span, address, size));
    if (span.place == EMU_PAGEABLE || !emu_view_open(&view, &span, 0))
        return EMU_INVALID_VALUE;
    memcpy(writing ? view.bytes : host, writing ? host : view.bytes, size);
    emu_view_close(&view);
    return EMU_OK;
}
