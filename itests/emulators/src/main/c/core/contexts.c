/* Devices, their contexts, and each thread's stack of current contexts. */
#include "internal.h"

#include <stdio.h>

enum { MAX_CONTEXTS = 64, STACK_DEPTH = 32 };

struct device devices[EMU_MAX_DEVICES];
__thread bool in_host_function;

/* The primary contexts come first, in the order of their devices. */
static struct context contexts[MAX_CONTEXTS] = {{0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}};
static bool initialized;
static __thread struct context *stack[STACK_DEPTH];
static __thread int depth;

static int ready(void) {
    if (emu_knob(EMU_DEVICES) == 0)
        return EMU_NO_DEVICE;
    return __atomic_load_n(&initialized, __ATOMIC_RELAXED) || traits.implicit_context ? EMU_OK : EMU_NOT_INITIALIZED;
}

int emu_initialize(void) {
    __atomic_store_n(&initialized, true, __ATOMIC_RELAXED);
    return ready();
}

int emu_check_device(int device) {
    EMU_TRY(ready());
    return device >= 0 && device < emu_knob(EMU_DEVICES) ? EMU_OK : EMU_INVALID_DEVICE;
}

int emu_device_count(int *count) {
    if (count == NULL)
        return EMU_INVALID_VALUE;
    *count = (int)emu_knob(EMU_DEVICES);
    return ready();
}

int emu_device_name(char *name, int length, int device) {
    EMU_TRY(emu_check_device(device));
    if (name == NULL || length <= 0)
        return EMU_INVALID_VALUE;
    snprintf(name, length, "%s", traits.name);
    return EMU_OK;
}

int emu_device_uuid(char *uuid, int device) {
    EMU_TRY(emu_check_device(device));
    if (uuid == NULL)
        return EMU_INVALID_VALUE;
    memcpy(uuid, traits.name, 15);
    uuid[15] = (char)device;
    return EMU_OK;
}

int emu_device_bus_id(char *id, int length, int device) {
    EMU_TRY(emu_check_device(device));
    if (id == NULL || length <= 0)
        return EMU_INVALID_VALUE;
    snprintf(id, length, "0000:%02x:00.0", device + 1);
    return EMU_OK;
}

int emu_device_error(int device) {
    return __atomic_load_n(&devices[device].error, __ATOMIC_RELAXED);
}

void lose_device(int device, int code) {
    __atomic_store_n(&devices[device].error, code, __ATOMIC_RELAXED);
    wake_streams();
}

static bool active(const struct context *context) {
    return traits.implicit_context || __atomic_load_n(&context->references, __ATOMIC_RELAXED) > 0;
}

static bool known(const void *handle) {
    uintptr_t offset = (uintptr_t)handle - (uintptr_t)contexts;
    return offset < sizeof contexts && offset % sizeof contexts[0] == 0;
}

struct owner owned_by(struct context *context) {
    return (struct owner){context, context->generation};
}

bool alive(struct owner owner) {
    return owner.context == NULL || owner.context->generation == owner.generation;
}

void *emu_context_current(void) {
    return depth > 0 ? stack[depth - 1] : traits.implicit_context ? contexts : NULL;
}

int any_context(struct context **context) {
    EMU_TRY(ready());
    if (in_host_function)
        return EMU_NOT_PERMITTED;
    *context = emu_context_current();
    return *context != NULL && active(*context) ? EMU_OK : EMU_NO_CONTEXT;
}

int healthy_context(struct context **context) {
    EMU_TRY(any_context(context));
    return emu_device_error((*context)->device);
}

int emu_current_device(int *device) {
    struct context *context;
    EMU_TRY(any_context(&context));
    return emu_context_device(context, device);
}

int emu_context_device(void *context, int *device) {
    if (!known(context) || !active(context))
        return EMU_NO_CONTEXT;
    if (device == NULL)
        return EMU_INVALID_VALUE;
    *device = ((struct context *)context)->device;
    return EMU_OK;
}

int emu_context_push(void *context) {
    EMU_TRY(ready());
    if (!known(context))
        return EMU_NO_CONTEXT;
    if (depth == STACK_DEPTH)
        return EMU_ILLEGAL_STATE;
    stack[depth++] = context;
    return EMU_OK;
}

int emu_context_pop(void **context) {
    if (depth == 0)
        return EMU_NO_CONTEXT;
    depth--;
    if (context != NULL)
        *context = stack[depth];
    return EMU_OK;
}

int emu_context_set(void *context) {
    EMU_TRY(ready());
    if (context != NULL && !known(context))
        return EMU_NO_CONTEXT;
    depth -= depth > 0;
    if (context != NULL)
        stack[depth++] = context;
    return EMU_OK;
}

/* What a destroyed context still owned stays in the tallies, as the leak that it is. */
static void release(struct context *context) {
    if (__atomic_sub_fetch(&context->references, 1, __ATOMIC_RELAXED) > 0 || traits.implicit_context)
        return;
    close_default_stream(context);
    context->generation++;
    if (context == &contexts[context->device]) {
        lose_device(context->device, 0);
        for (int peer = 0; peer < EMU_MAX_DEVICES; peer++)
            devices[context->device].peers[peer] = devices[peer].peers[context->device] = false;
    } else {
        release(&contexts[context->device]);
    }
}

void *emu_primary(int device) {
    return &contexts[device];
}

bool emu_primary_active(int device) {
    return active(&contexts[device]);
}

int emu_primary_retain(void **context, int device) {
    EMU_TRY(emu_check_device(device));
    if (context == NULL)
        return EMU_INVALID_VALUE;
    LOCKED;
    __atomic_add_fetch(&contexts[device].references, 1, __ATOMIC_RELAXED);
    emu_tally(EMU_LIVE_CONTEXTS, 1);
    *context = &contexts[device];
    return EMU_OK;
}

static int give_up(struct context *context) {
    if (context->references == 0)
        return EMU_NO_CONTEXT;
    emu_tally(EMU_LIVE_CONTEXTS, -1);
    release(context);
    return EMU_OK;
}

int emu_primary_release(int device) {
    EMU_TRY(emu_check_device(device));
    LOCKED;
    return give_up(&contexts[device]);
}

int emu_context_create(void **context, int device) {
    EMU_TRY(emu_check_device(device));
    if (context == NULL)
        return EMU_INVALID_VALUE;
    LOCKED;
    for (struct context *spare = contexts + EMU_MAX_DEVICES; spare < contexts + MAX_CONTEXTS; spare++) {
        if (spare->references == 0) {
            spare->device = device;
            spare->references = 1;
            __atomic_add_fetch(&contexts[device].references, 1, __ATOMIC_RELAXED);
            emu_tally(EMU_LIVE_CONTEXTS, 1);
            *context = spare;
            return EMU_OK;
        }
    }
    return EMU_OUT_OF_MEMORY;
}

int emu_context_destroy(void *context) {
    if (!known(context) || (struct context *)context < contexts + EMU_MAX_DEVICES)
        return EMU_INVALID_VALUE;
    LOCKED;
    return give_up(context);
}

int emu_can_access_peer(int *can, int device, int peer) {
    EMU_TRY(emu_check_device(device));
    EMU_TRY(emu_check_device(peer));
    if (can == NULL)
        return EMU_INVALID_VALUE;
    *can = device != peer && !emu_knob(EMU_NO_PEER_ACCESS);
    return EMU_OK;
}

int emu_enable_peer(int peer, bool enable) {
    struct context *context;
    EMU_TRY(healthy_context(&context));
    EMU_TRY(emu_check_device(peer));
    if (peer == context->device)
        return EMU_INVALID_DEVICE;
    if (emu_knob(EMU_NO_PEER_ACCESS))
        return EMU_NOT_SUPPORTED;
    LOCKED;
    EMU_TRY(check_unsafe_call());
    bool *enabled = &devices[context->device].peers[peer];
    if (*enabled == enable)
        return enable ? EMU_PEER_ALREADY_ENABLED : EMU_PEER_NOT_ENABLED;
    *enabled = enable;
    return EMU_OK;
}
