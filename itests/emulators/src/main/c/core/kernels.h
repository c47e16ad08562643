/* Modules and launches, for the vendors that have kernels. Results are as in emu.h. */
#pragma once

#include "../compiler/module.h"
#include "emu.h"

enum { EMU_MAX_BLOCK = 1024, EMU_MAX_GRID_YZ = 65535, EMU_MAX_SHARED = 64 << 10 };

/* An ELF file is read as far as its own headers say. Gives EMU_NOT_SUPPORTED for one that is not for this device. */
int emu_module_load_elf(void **module, const void *image);
/* Reads only the entries' names and parameters. Gives EMU_NOT_SUPPORTED for text that is not PTX. */
int emu_module_load_ptx(void **module, const char *text);
int emu_module_unload(void *module);

/* Sets null where the module has no such kernel. */
int emu_function_find(void **function, void *module, const char *name);
int emu_function_describe(void *function, struct emu_kernel *kernel, int **shared_limit);
int emu_launch(void *function, struct emu_dim3 grid, struct emu_dim3 block, size_t shared,
               const unsigned long *arguments, void *stream);

/* In the buffer that a kernel reads, each scalar is aligned to its size. */
static inline size_t emu_parameter_offset(const struct emu_kernel *kernel, size_t index) {
    size_t end = index == 0 ? 0 : emu_parameter_offset(kernel, index - 1) + kernel->parameters[index - 1].size;
    size_t size = kernel->parameters[index].size;
    return (end + size - 1) / size * size;
}
