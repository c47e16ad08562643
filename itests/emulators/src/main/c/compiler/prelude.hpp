/* Enough of CUDA C++ and HIP for the host's compiler to take simple kernels. */
#include "module.h"

static thread_local const emu_thread *emu_self;

#define threadIdx (emu_self->thread)
#define blockIdx (emu_self->block)
#define blockDim (emu_self->block_size)
#define gridDim (emu_self->grid_size)
#define __syncthreads() emu_self->barrier()
#define __device__

typedef __SIZE_TYPE__ size_t;

template <class T> constexpr bool emu_is_pointer = false;
template <class T> constexpr bool emu_is_pointer<T *> = true;

template <class T> T emu_read(const unsigned long *word) {
    static_assert(sizeof(T) <= sizeof *word, "The emulators take only pointers and scalars as parameters.");
    T value;
    __builtin_memcpy(&value, word, sizeof value);
    return value;
}

template <auto kernel, class... Parameters> struct emu_call {
    emu_call(Parameters... arguments) {
        kernel(arguments...);
    }

    static void run(const emu_thread *self, const unsigned long *words) {
        emu_self = self;
        /* Braces, unlike parentheses, evaluate from left to right. */
        emu_call{emu_read<Parameters>(words++)...};
    }
};

template <auto kernel, class... Parameters> constexpr emu_kernel emu_describe(void (*)(Parameters...)) {
    return {emu_call<kernel, Parameters...>::run,
            sizeof...(Parameters),
            {{sizeof(Parameters), emu_is_pointer<Parameters>}...}};
}
