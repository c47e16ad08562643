package dev.hotbay.dlpack;

/**
 * DLPack's {@code DLDevice}: where a tensor's memory is.
 *
 * @param type one of this class's constants, or a later addition to {@code DLDeviceType}
 * @param id the device's index; 0 for host, pinned and managed memory
 */
public record DlDevice(int type, int id) {
    /** Ordinary host memory. */
    public static final int CPU = 1;
    /** An NVIDIA GPU. */
    public static final int CUDA = 2;
    /** Host memory pinned by CUDA. */
    public static final int CUDA_HOST = 3;
    /** An OpenCL device. */
    public static final int OPENCL = 4;
    /** A Vulkan buffer. */
    public static final int VULKAN = 7;
    /** An Apple GPU. */
    public static final int METAL = 8;
    /** A Verilog simulator's buffer. */
    public static final int VPI = 9;
    /** An AMD GPU. */
    public static final int ROCM = 10;
    /** Host memory pinned by ROCm. */
    public static final int ROCM_HOST = 11;
    /** A device that DLPack does not list, such as an Ascend NPU. */
    public static final int EXT_DEV = 12;
    /** CUDA's unified memory. */
    public static final int CUDA_MANAGED = 13;
    /** oneAPI's unified shared memory. */
    public static final int ONE_API = 14;
    /** A WebGPU buffer. */
    public static final int WEBGPU = 15;
    /** A Qualcomm Hexagon DSP. */
    public static final int HEXAGON = 16;
    /** A Microsoft MAIA accelerator. */
    public static final int MAIA = 17;
    /** An AWS Trainium accelerator. */
    public static final int TRAINIUM = 18;

    /** {@return whether the memory is on the host, pinned or not, and so can be read by the CPU} */
    public boolean isHost() {
        return type == CPU || type == CUDA_HOST || type == ROCM_HOST;
    }

    /**
     * {@return the CPU for pinned memory, the GPU for managed memory, and otherwise this}
     *
     * @since 1.1
     */
    public DlDevice ordinary() {
        return switch (type) {
            case CUDA_HOST, ROCM_HOST -> new DlDevice(CPU, 0);
            case CUDA_MANAGED -> new DlDevice(CUDA, id);
            default -> this;
        };
    }
}
