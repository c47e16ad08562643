/* Virtual memory: address ranges, and physical blocks mapped into them. */
#include "internal.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct physical {
    void *memory;
    size_t size;
    int device;
    /* One for the handle, and one for each mapped granule. */
    size_t references;
    /* For exportable memory: its memory file, and the next such block of this process. Otherwise the file is -1. */
    int file;
    ino_t inode;
    struct physical *next;
};

static struct physical *exportable;

static bool whole_granules(size_t size) {
    return size != 0 && size % EMU_GRANULE == 0 && size <= INT64_MAX / 2;
}

static void *map_aligned(size_t size, size_t alignment) {
    char *wide = map_anonymous(size + alignment, PROT_NONE);
    if (wide == NULL)
        return NULL;
    size_t lead = -(uintptr_t)wide & (alignment - 1);
    if (lead != 0)
        munmap(wide, lead);
    munmap(wide + lead + size, alignment - lead);
    return wide + lead;
}

int emu_reserve(void **address, size_t size, size_t alignment) {
    EMU_TRY(emu_check_device(0));
    if (address == NULL || !whole_granules(size) || (alignment & (alignment - 1)) != 0)
        return EMU_INVALID_VALUE;
    void *backing = map_anonymous(size, PROT_NONE);
    void *base = backing != NULL ? map_aligned(size, alignment > EMU_GRANULE ? alignment : EMU_GRANULE) : NULL;
    if (base == NULL) {
        if (backing != NULL)
            munmap(backing, size);
        return EMU_OUT_OF_MEMORY;
    }
    LOCKED;
    region_add(ADDRESS_RANGE, (uintptr_t)base, size, backing)->granules =
        zeroed(size / EMU_GRANULE * sizeof(struct granule));
    emu_tally(EMU_LIVE_ADDRESS_RANGES, 1);
    *address = base;
    return EMU_OK;
}

struct slice {
    struct emu_region *region;
    unsigned char *backing;
    struct granule *first, *end;
};

/* Finds whole granules of one range, which must be all mapped or all unmapped. */
static int find_slice(struct slice *slice, const void *address, size_t size, bool mapped) {
    struct emu_region *region = region_at((uintptr_t)address);
    if (region == NULL || region->kind != ADDRESS_RANGE || !whole_granules(size))
        return EMU_INVALID_VALUE;
    size_t offset = (uintptr_t)address - region->base;
    if (offset % EMU_GRANULE != 0 || size > region->size - offset)
        return EMU_INVALID_VALUE;
    struct granule *first = region->granules + offset / EMU_GRANULE;
    *slice = (struct slice){region, region->backing + offset, first, first + size / EMU_GRANULE};
    for (const struct granule *granule = first; granule < slice->end; granule++) {
        if ((granule->physical != NULL) != mapped)
            return EMU_INVALID_VALUE;
    }
    return EMU_OK;
}

int emu_unreserve(const void *address, size_t size) {
    struct slice slice;
    LOCKED;
    EMU_TRY(find_slice(&slice, address, size, false));
    if (size != slice.region->size)
        return EMU_INVALID_VALUE;
    region_remove(slice.region);
    emu_tally(EMU_LIVE_ADDRESS_RANGES, -1);
    return EMU_OK;
}

/* Takes the file over, also if it fails. */
static int physical_new(void **handle, size_t size, int device, int file) {
    int result = charge(device, (int64_t)size);
    int flags = MAP_SHARED | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0);
    void *memory = result == EMU_OK ? mmap(NULL, size, PROT_NONE, flags, file, 0) : MAP_FAILED;
    if (memory == MAP_FAILED) {
        if (result == EMU_OK)
            charge(device, -(int64_t)size);
        if (file >= 0)
            close(file);
        return EMU_OUT_OF_MEMORY;
    }
    struct physical *physical = zeroed(sizeof *physical);
    *physical = (struct physical){.memory = memory, .size = size, .device = device, .references = 1, .file = file};
    struct stat status;
    if (file >= 0 && fstat(file, &status) == 0) {
        physical->inode = status.st_ino;
        physical->next = exportable;
        exportable = physical;
    }
    emu_tally(EMU_LIVE_PHYSICAL_BLOCKS, 1);
    *handle = handle_new(PHYSICAL, physical);
    return EMU_OK;
}

int emu_physical_create(void **handle, size_t size, int device) {
    EMU_TRY(emu_check_device(device == -1 ? 0 : device));
    if (handle == NULL || !whole_granules(size))
        return EMU_INVALID_VALUE;
    if (device == -1 && emu_knob(EMU_NO_HOST_VIRTUAL_MEMORY))
        return EMU_NOT_SUPPORTED;
    LOCKED;
    return physical_new(handle, size, device, -1);
}

/* The file's name says whose memory it is. No vendor promises zeros, at either end. */
int emu_physical_create_exportable(void **handle, size_t size, int device) {
    EMU_TRY(emu_check_device(device));
    if (handle == NULL || !whole_granules(size))
        return EMU_INVALID_VALUE;
    char name[64], poison[4096];
    snprintf(name, sizeof name, "%s %d", traits.name, device);
    memset(poison, POISON, sizeof poison);
    int file = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0)
        return EMU_OUT_OF_MEMORY;
    if (pwrite(file, poison, sizeof poison, 0) < 0 ||
        pwrite(file, poison, sizeof poison, (off_t)(size - sizeof poison)) < 0 ||
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0) {
        close(file);
        return EMU_OUT_OF_MEMORY;
    }
    LOCKED;
    return physical_new(handle, size, device, file);
}

/* Each export is a new descriptor, which a child's program would inherit. */
int emu_physical_export(int *descriptor, void *handle) {
    LOCKED;
    const struct physical *physical = handle_find(PHYSICAL, handle);
    if (descriptor == NULL || physical == NULL || physical->file < 0)
        return EMU_INVALID_VALUE;
    *descriptor = dup(physical->file);
    return *descriptor < 0 ? EMU_OUT_OF_MEMORY : EMU_OK;
}

/* Gives -1 for what this vendor did not export. */
static int exporting_device(int descriptor) {
    char link[32], target[96] = {0}, prefix[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    int length = snprintf(prefix, sizeof prefix, "/memfd:%s ", traits.name);
    bool ours = readlink(link, target, sizeof target - 1) > 0 && strncmp(target, prefix, (size_t)length) == 0;
    return ours ? atoi(target + length) : -1;
}

/* A process counts a block once, however often it imports it. */
int emu_physical_import(void **handle, int descriptor) {
    struct stat status;
    int device = exporting_device(descriptor);
    if (handle == NULL || device < 0 || fstat(descriptor, &status) != 0)
        return EMU_INVALID_VALUE;
    EMU_TRY(emu_check_device(device));
    LOCKED;
    for (struct physical *known = exportable; known != NULL; known = known->next) {
        if (known->inode == status.st_ino) {
            known->references++;
            *handle = handle_new(PHYSICAL, known);
            return EMU_OK;
        }
    }
    int file = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return file < 0 ? EMU_OUT_OF_MEMORY : physical_new(handle, (size_t)status.st_size, device, file);
}

static void physical_release(struct physical *physical) {
    if (--physical->references > 0)
        return;
    munmap(physical->memory, physical->size);
    if (physical->file >= 0)
        close(physical->file);
    for (struct physical **link = &exportable; *link != NULL; link = &(*link)->next) {
        if (*link == physical) {
            *link = physical->next;
            break;
        }
    }
    charge(physical->device, -(int64_t)physical->size);
    emu_tally(EMU_LIVE_PHYSICAL_BLOCKS, -1);
    free(physical);
}

int emu_physical_release(void *handle) {
    LOCKED;
    struct physical *physical = handle_find(PHYSICAL, handle);
    if (physical == NULL)
        return EMU_INVALID_VALUE;
    handle_drop(handle);
    physical_release(physical);
    return EMU_OK;
}

/* With an old size of 0, mremap gives shared pages a second address. */
static bool alias(const struct physical *physical, const void *address) {
    return mremap(physical->memory, 0, physical->size, MREMAP_MAYMOVE | MREMAP_FIXED, address) != MAP_FAILED;
}

int emu_map(const void *address, size_t size, size_t offset, void *handle) {
    struct slice slice;
    LOCKED;
    EMU_TRY(find_slice(&slice, address, size, false));
    struct physical *physical = handle_find(PHYSICAL, handle);
    if (physical == NULL)
        return EMU_INVALID_VALUE;
    if (offset != 0 || size != physical->size)
        return EMU_NOT_SUPPORTED;
    if (!alias(physical, slice.backing) || !alias(physical, address) ||
        mprotect(slice.backing, size, PROT_READ | PROT_WRITE) != 0)
        return EMU_OUT_OF_MEMORY;
    for (struct granule *granule = slice.first; granule < slice.end; granule++, physical->references++)
        *granule = (struct granule){.physical = physical, .device = physical->device};
    return EMU_OK;
}

static bool replace(const void *address, size_t size, int protection) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
    return mmap((void *)address, size, protection, flags, -1, 0) != MAP_FAILED;
}

int emu_unmap(const void *address, size_t size) {
    struct slice slice;
    LOCKED;
    EMU_TRY(find_slice(&slice, address, size, true));
    /* The backing stays writable, so that work still running on it loses its data and not the process. */
    if (!replace(address, size, PROT_NONE) || !replace(slice.backing, size, PROT_READ | PROT_WRITE))
        return EMU_OUT_OF_MEMORY;
    for (struct granule *granule = slice.first; granule < slice.end; granule++) {
        physical_release(granule->physical);
        *granule = (struct granule){0};
    }
    return EMU_OK;
}

size_t emu_range_size(const void *address) {
    LOCKED;
    const struct emu_region *region = region_at((uintptr_t)address);
    return region != NULL ? region->size : 0;
}

size_t emu_mapping_size(const void *address) {
    struct slice slice;
    LOCKED;
    return find_slice(&slice, address, EMU_GRANULE, true) == EMU_OK ? slice.first->physical->size : 0;
}

int emu_set_access(const void *address, size_t size, int device, int rights) {
    struct slice slice;
    bool allowed = rights != EMU_NO_ACCESS, writes = rights == EMU_READ_WRITE;
    if (allowed && !writes && rights != EMU_READ)
        return EMU_INVALID_VALUE;
    EMU_TRY(emu_check_device(device == -1 ? 0 : device));
    LOCKED;
    EMU_TRY(find_slice(&slice, address, size, true));
    for (struct granule *granule = slice.first; granule < slice.end; granule++) {
        if (granule->device >= 0 && device < 0)
            return EMU_NOT_SUPPORTED;
        if (granule->device >= 0 && granule->device != device && emu_knob(EMU_NO_PEER_ACCESS))
            return EMU_INVALID_DEVICE;
        if (device >= 0) {
            granule->device_access = (granule->device_access & ~(1U << device)) | (unsigned)allowed << device;
            granule->device_writes = (granule->device_writes & ~(1U << device)) | (unsigned)writes << device;
        }
    }
    if (device < 0 && mprotect((void *)address, size, (allowed ? PROT_READ : 0) | (writes ? PROT_WRITE : 0)) != 0)
        return EMU_OUT_OF_MEMORY;
    return EMU_OK;
}
