/* What a module that the emulated compilers have made shares with the emulator that runs it. */
#pragma once

#define EMU_MAX_PARAMETERS 32

struct emu_dim3 {
    unsigned x, y, z;
};

/* The thread of a launch that is running now. */
struct emu_thread {
    struct emu_dim3 thread, block, block_size, grid_size;
    void *shared;
    void (*barrier)(void);
};

/* A module exports one for each kernel, as emu_kernel_<name>. */
struct emu_kernel {
    /* Null for a kernel that can be looked up but not run. */
    void (*run)(const struct emu_thread *self, const unsigned long *arguments);
    unsigned count;
    struct {
        unsigned char size, is_pointer;
    } parameters[EMU_MAX_PARAMETERS];
};
