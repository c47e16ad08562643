/* Multiplies a tensor by a factor, in each floating-point type. It is OpenCL C, CUDA C++ and HIP at once. */
#ifdef __OPENCL_VERSION__
#define KERNEL(name, type) __kernel void name(__global type *values, long count, float factor)
#define INDEX get_global_id(0)
#else
#define KERNEL(name, type) extern "C" __global__ void name(type *values, long count, float factor)
#define INDEX ((long)blockIdx.x * blockDim.x + threadIdx.x)
#endif

typedef union {
    float value;
    unsigned int bits;
} single;

KERNEL(scale_FLOAT32, float) {
    if (INDEX < count)
        values[INDEX] *= factor;
}

#if !defined(__OPENCL_VERSION__) || defined(cl_khr_fp64)
KERNEL(scale_FLOAT64, double) {
    if (INDEX < count)
        values[INDEX] *= factor;
}
#endif

/* The two short types are computed as floats, and rounded to the nearest even. The factor is positive. */
KERNEL(scale_BFLOAT16, unsigned short) {
    if (INDEX >= count || (values[INDEX] & 0x7fff) >= 0x7f80)
        return;
    single x;
    x.bits = (unsigned int)values[INDEX] << 16;
    x.value *= factor;
    values[INDEX] = (unsigned short)((x.bits + 0x7fff + (x.bits >> 16 & 1)) >> 16);
}

KERNEL(scale_FLOAT16, unsigned short) {
    if (INDEX >= count || (values[INDEX] & 0x7fff) >= 0x7c00)
        return;
    const unsigned int rebias = (127 - 15) << 23;
    unsigned int magnitude = values[INDEX] & 0x7fff;
    single x;
    x.bits = (magnitude << 13) + rebias;
    x.value = (magnitude < 0x400 ? magnitude / 16777216.0f : x.value) * factor;
    if (x.value >= 65520.0f) {
        magnitude = 0x7c00;
    } else if (x.value >= 1 / 16384.0f) {
        magnitude = (x.bits - rebias + 0xfff + (x.bits >> 13 & 1)) >> 13;
    } else {
        /* Beside a half, a float's last bit is worth the smallest subnormal. */
        x.value += 0.5f;
        magnitude = x.bits & 0x7ff;
    }
    values[INDEX] = (unsigned short)((values[INDEX] & 0x8000) | magnitude);
}
