package dev.hotbay.abi;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.DlDevice;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The DLPack bundle stands alone and has no annotations, so the C name of each of its constants is given here. */
class DlpackTest {
    private static final Map<String, String> C_NAMES = Map.ofEntries(
            entry("MAJOR_VERSION", "DLPACK_MAJOR_VERSION"),
            entry("MINOR_VERSION", "DLPACK_MINOR_VERSION"),
            entry("DATA", "offsetof(DLTensor, data)"),
            entry("DEVICE_TYPE", "offsetof(DLTensor, device.device_type)"),
            entry("DEVICE_ID", "offsetof(DLTensor, device.device_id)"),
            entry("NDIM", "offsetof(DLTensor, ndim)"),
            entry("CODE", "offsetof(DLTensor, dtype.code)"),
            entry("BITS", "offsetof(DLTensor, dtype.bits)"),
            entry("LANES", "offsetof(DLTensor, dtype.lanes)"),
            entry("SHAPE", "offsetof(DLTensor, shape)"),
            entry("STRIDES", "offsetof(DLTensor, strides)"),
            entry("BYTE_OFFSET", "offsetof(DLTensor, byte_offset)"),
            entry("LEGACY_CONTEXT", "offsetof(DLManagedTensor, manager_ctx)"),
            entry("LEGACY_DELETER", "offsetof(DLManagedTensor, deleter)"),
            entry("MAJOR", "offsetof(DLManagedTensorVersioned, version.major)"),
            entry("MINOR", "offsetof(DLManagedTensorVersioned, version.minor)"),
            entry("CONTEXT", "offsetof(DLManagedTensorVersioned, manager_ctx)"),
            entry("DELETER", "offsetof(DLManagedTensorVersioned, deleter)"),
            entry("FLAGS", "offsetof(DLManagedTensorVersioned, flags)"),
            entry("TENSOR", "offsetof(DLManagedTensorVersioned, dl_tensor)"),
            entry("DIMENSIONS", "sizeof(DLManagedTensorVersioned)"),
            entry("FLAG_READ_ONLY", "DLPACK_FLAG_BITMASK_READ_ONLY"),
            entry("FLAG_IS_COPIED", "DLPACK_FLAG_BITMASK_IS_COPIED"),
            entry("FLAG_SUB_BYTE_PADDED", "DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED"),
            entry("CPU", "kDLCPU"),
            entry("CUDA", "kDLCUDA"),
            entry("CUDA_HOST", "kDLCUDAHost"),
            entry("OPENCL", "kDLOpenCL"),
            entry("VULKAN", "kDLVulkan"),
            entry("METAL", "kDLMetal"),
            entry("VPI", "kDLVPI"),
            entry("ROCM", "kDLROCM"),
            entry("ROCM_HOST", "kDLROCMHost"),
            entry("EXT_DEV", "kDLExtDev"),
            entry("CUDA_MANAGED", "kDLCUDAManaged"),
            entry("ONE_API", "kDLOneAPI"),
            entry("WEBGPU", "kDLWebGPU"),
            entry("HEXAGON", "kDLHexagon"),
            entry("MAIA", "kDLMAIA"),
            entry("TRAINIUM", "kDLTrn"));

    @Test
    void offsetsFlagsDevicesAndTypesMatch(@TempDir Path scratch) throws Exception {
        List<Claim> claims = new ArrayList<>(List.of(Claim.number("offsetof(DLManagedTensor, dl_tensor)", 0)));
        for (Class<?> type : List.of(Class.forName("dev.hotbay.dlpack.Structs"), DlDevice.class, DataType.class)) {
            Binding.constants(type).forEach((field, value) -> {
                if (value instanceof DataType dataType) {
                    claims.add(Claim.number(typeCode(field.getName()), dataType.code()));
                } else if (value instanceof Number number) {
                    assertThat(C_NAMES).containsKey(field.getName());
                    claims.add(Claim.number(C_NAMES.get(field.getName()), number.longValue()));
                }
            });
        }

        assertThat(claims).hasSizeGreaterThan(C_NAMES.size());
        assertThat(new Probe(Headers.PACKAGED, scratch).contradictions(List.of("dlpack/dlpack.h"), claims))
                .isEmpty();
    }

    /** Turns INT8 into kDLInt, and FLOAT8_E5M2 into kDLFloat8_e5m2. */
    private static String typeCode(String constant) {
        String family = constant.contains("_") ? constant : constant.replaceAll("\\d+$", "");
        return switch (family) {
            case "UINT" -> "kDLUInt";
            case "HANDLE" -> "kDLOpaqueHandle";
            default -> "kDL" + family.charAt(0) + family.substring(1).toLowerCase(Locale.ROOT);
        };
    }
}
