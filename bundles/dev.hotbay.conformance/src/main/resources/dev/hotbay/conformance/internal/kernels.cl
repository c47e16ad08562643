/* The kit's kernels. They are OpenCL C, CUDA C++ and HIP at once. */
#ifdef __OPENCL_VERSION__
#define KERNEL __kernel void
#define GLOBAL __global
#define THREAD(axis, name) get_local_id(axis)
#define BLOCK(axis, name) get_group_id(axis)
#define THREADS(axis, name) get_local_size(axis)
#define BLOCKS(axis, name) get_num_groups(axis)
#define SHARED_PARAMETER(name) , __local int *name
#define SHARED_VARIABLE(name)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#else
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define THREAD(axis, name) threadIdx.name
#define BLOCK(axis, name) blockIdx.name
#define THREADS(axis, name) blockDim.name
#define BLOCKS(axis, name) gridDim.name
#define SHARED_PARAMETER(name)
#define SHARED_VARIABLE(name) extern __shared__ int name[]
#define BARRIER() __syncthreads()
#endif

#define INDEX(axis, name) ((int)(BLOCK(axis, name) * THREADS(axis, name) + THREAD(axis, name)))
#define LENGTH(axis, name) ((int)(BLOCKS(axis, name) * THREADS(axis, name)))

KERNEL scale(GLOBAL float *values, int count, float factor) {
    int i = INDEX(0, x);
    if (i < count)
        values[i] *= factor;
}

/* In this order, nearly every parameter needs padding before it. */
KERNEL echo(signed char a, GLOBAL long *out, short b, long c, signed char d, float e, int f) {
    out[0] = a;
    out[1] = b;
    out[2] = c;
    out[3] = d;
    out[4] = (long)(e * 4);
    out[5] = f;
}

/* Each thread writes its place in its block, a digit for each axis. */
KERNEL locate(GLOBAL int *out) {
    out[(INDEX(2, z) * LENGTH(1, y) + INDEX(1, y)) * LENGTH(0, x) + INDEX(0, x)] =
        (int)(100 * THREAD(2, z) + 10 * THREAD(1, y) + THREAD(0, x));
}

/* Reverses each block's part. */
KERNEL mirror(GLOBAL int *values SHARED_PARAMETER(tile)) {
    SHARED_VARIABLE(tile);
    tile[THREAD(0, x)] = values[INDEX(0, x)];
    BARRIER();
    values[INDEX(0, x)] = tile[THREADS(0, x) - 1 - THREAD(0, x)];
}

/* As slow as it is told to be: each round needs the one before, and only the last is written. */
KERNEL churn(GLOBAL unsigned int *state, int rounds) {
    unsigned int x = *state;
    for (int round = 0; round < rounds; round++) {
        x ^= x << 13;
        x ^= x >> 17;
        x ^= x << 5;
    }
    *state = x;
}
