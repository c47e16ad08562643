/* Stands in for the CUDA runtime's header, of which nccl.h needs only this. */
#pragma once

#include <stddef.h>

typedef struct CUstream_st *cudaStream_t;
