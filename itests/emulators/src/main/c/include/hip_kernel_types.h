/* What the emulator's modules and launches need of hip_runtime_api.h. */
#pragma once

#include <hip_types.h>

#ifndef EMU_VENDOR_HEADERS

typedef struct ihipModule_t *hipModule_t;
typedef struct ihipModuleSymbol_t *hipFunction_t;

typedef enum {
    HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
} hipFunction_attribute;

typedef struct {
    _Alignas(8) char before[1160];
    char gcnArchName[256];
    char after[56];
} hipDeviceProp_tR0600;

#define HIP_LAUNCH_PARAM_BUFFER_POINTER ((void *)0x01)
#define HIP_LAUNCH_PARAM_BUFFER_SIZE ((void *)0x02)
#define HIP_LAUNCH_PARAM_END ((void *)0x03)

#endif
