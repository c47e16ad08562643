package dev.hotbay.engine.onnx.internal.capi;

import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.CName;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.StructLayout;

/**
 * The part of <a href="https://onnxruntime.ai/docs/api/c/struct_ort_api.html">ONNX Runtime's C API</a> that Hotbay calls.
 * Later releases only append to its table, and still serve this version.
 */
@CHeader("onnxruntime_c_api.h")
public final class Ort {
    public static final int ORT_API_VERSION = 24;
    public static final int ORT_LOGGING_LEVEL_FATAL = 4;
    public static final int ONNX_TYPE_TENSOR = 1;
    public static final int ONNX_TYPE_SEQUENCE = 2;
    public static final int ONNX_TYPE_MAP = 3;
    public static final int ONNX_TYPE_SPARSETENSOR = 5;
    public static final int ONNX_TYPE_OPTIONAL = 6;

    @CName("OrtDeviceAllocator")
    public static final int DEVICE_ALLOCATOR = 0;

    @CName("OrtMemTypeDefault")
    public static final int MEM_TYPE_DEFAULT = 0;

    @CName("OrtMemoryInfoDeviceType_CPU")
    public static final int DEVICE_TYPE_CPU = 0;

    public static final StructLayout ALLOCATOR = structLayout(
                    JAVA_INT.withName("version"),
                    paddingLayout(4),
                    ADDRESS.withName("Alloc"),
                    ADDRESS.withName("Free"),
                    ADDRESS.withName("Info"),
                    ADDRESS.withName("Reserve"),
                    ADDRESS.withName("GetStats"),
                    ADDRESS.withName("AllocOnStream"))
            .withName("OrtAllocator");

    static final CFunction GET_API_BASE = CFunction.of("OrtGetApiBase", ADDRESS);
    static final Slot GET_API = new Slot("OrtApiBase", 0, CFunction.of("GetApi", ADDRESS, JAVA_INT));
    static final Slot GET_VERSION_STRING = new Slot("OrtApiBase", 1, CFunction.of("GetVersionString", ADDRESS));

    public static final Slot GET_ERROR_CODE = new Slot(1, CFunction.of("GetErrorCode", JAVA_INT, ADDRESS));
    public static final Slot GET_ERROR_MESSAGE = new Slot(2, CFunction.of("GetErrorMessage", ADDRESS, ADDRESS));
    public static final Slot CREATE_ENV = checked(3, "CreateEnv", JAVA_INT, ADDRESS, ADDRESS);
    public static final Slot DISABLE_TELEMETRY_EVENTS = checked(6, "DisableTelemetryEvents", ADDRESS);
    public static final Slot CREATE_SESSION = checked(7, "CreateSession", ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    public static final Slot CREATE_SESSION_FROM_ARRAY =
            checked(8, "CreateSessionFromArray", ADDRESS, ADDRESS, JAVA_LONG, ADDRESS, ADDRESS);
    public static final Slot RUN =
            checked(9, "Run", ADDRESS, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG, ADDRESS);
    public static final Slot CREATE_SESSION_OPTIONS = checked(10, "CreateSessionOptions", ADDRESS);
    public static final Slot DISABLE_CPU_MEM_ARENA = checked(19, "DisableCpuMemArena", ADDRESS);
    public static final Slot SET_INTRA_OP_NUM_THREADS = checked(24, "SetIntraOpNumThreads", ADDRESS, JAVA_INT);
    public static final Slot SESSION_GET_INPUT_COUNT = checked(30, "SessionGetInputCount", ADDRESS, ADDRESS);
    public static final Slot SESSION_GET_OUTPUT_COUNT = checked(31, "SessionGetOutputCount", ADDRESS, ADDRESS);
    public static final Slot SESSION_GET_INPUT_TYPE_INFO =
            checked(33, "SessionGetInputTypeInfo", ADDRESS, JAVA_LONG, ADDRESS);
    public static final Slot SESSION_GET_OUTPUT_TYPE_INFO =
            checked(34, "SessionGetOutputTypeInfo", ADDRESS, JAVA_LONG, ADDRESS);
    public static final Slot SESSION_GET_INPUT_NAME =
            checked(36, "SessionGetInputName", ADDRESS, JAVA_LONG, ADDRESS, ADDRESS);
    public static final Slot SESSION_GET_OUTPUT_NAME =
            checked(37, "SessionGetOutputName", ADDRESS, JAVA_LONG, ADDRESS, ADDRESS);
    public static final Slot CREATE_RUN_OPTIONS = checked(39, "CreateRunOptions", ADDRESS);
    public static final Slot RUN_OPTIONS_SET_TERMINATE = checked(46, "RunOptionsSetTerminate", ADDRESS);
    public static final Slot CREATE_TENSOR_AS_ORT_VALUE =
            checked(48, "CreateTensorAsOrtValue", ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, ADDRESS);
    public static final Slot CREATE_TENSOR_WITH_DATA_AS_ORT_VALUE = checked(
            49, "CreateTensorWithDataAsOrtValue", ADDRESS, ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG, JAVA_INT, ADDRESS);
    public static final Slot GET_TENSOR_MUTABLE_DATA = checked(51, "GetTensorMutableData", ADDRESS, ADDRESS);
    public static final Slot CAST_TYPE_INFO_TO_TENSOR_INFO = checked(55, "CastTypeInfoToTensorInfo", ADDRESS, ADDRESS);
    public static final Slot GET_ONNX_TYPE_FROM_TYPE_INFO = checked(56, "GetOnnxTypeFromTypeInfo", ADDRESS, ADDRESS);
    public static final Slot GET_TENSOR_ELEMENT_TYPE = checked(60, "GetTensorElementType", ADDRESS, ADDRESS);
    public static final Slot GET_DIMENSIONS_COUNT = checked(61, "GetDimensionsCount", ADDRESS, ADDRESS);
    public static final Slot GET_DIMENSIONS = checked(62, "GetDimensions", ADDRESS, ADDRESS, JAVA_LONG);
    public static final Slot GET_SYMBOLIC_DIMENSIONS =
            checked(63, "GetSymbolicDimensions", ADDRESS, ADDRESS, JAVA_LONG);
    public static final Slot CREATE_MEMORY_INFO =
            checked(68, "CreateMemoryInfo", ADDRESS, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS);
    public static final Slot CREATE_CPU_MEMORY_INFO = checked(69, "CreateCpuMemoryInfo", JAVA_INT, JAVA_INT, ADDRESS);
    public static final Slot ALLOCATOR_FREE = checked(76, "AllocatorFree", ADDRESS, ADDRESS);
    public static final Slot GET_ALLOCATOR_WITH_DEFAULT_OPTIONS =
            checked(78, "GetAllocatorWithDefaultOptions", ADDRESS);
    public static final Slot RELEASE_ENV = new Slot(92, CFunction.ofVoid("ReleaseEnv", ADDRESS));
    public static final Slot RELEASE_STATUS = new Slot(93, CFunction.ofVoid("ReleaseStatus", ADDRESS));
    public static final Slot RELEASE_MEMORY_INFO = new Slot(94, CFunction.ofVoid("ReleaseMemoryInfo", ADDRESS));
    public static final Slot RELEASE_SESSION = new Slot(95, CFunction.ofVoid("ReleaseSession", ADDRESS));
    public static final Slot RELEASE_VALUE = new Slot(96, CFunction.ofVoid("ReleaseValue", ADDRESS));
    public static final Slot RELEASE_RUN_OPTIONS = new Slot(97, CFunction.ofVoid("ReleaseRunOptions", ADDRESS));
    public static final Slot RELEASE_TYPE_INFO = new Slot(98, CFunction.ofVoid("ReleaseTypeInfo", ADDRESS));
    public static final Slot RELEASE_SESSION_OPTIONS =
            new Slot(100, CFunction.ofVoid("ReleaseSessionOptions", ADDRESS));
    public static final Slot GET_AVAILABLE_PROVIDERS = checked(125, "GetAvailableProviders", ADDRESS, ADDRESS);
    public static final Slot RELEASE_AVAILABLE_PROVIDERS = checked(126, "ReleaseAvailableProviders", ADDRESS, JAVA_INT);
    public static final Slot ADD_SESSION_CONFIG_ENTRY =
            checked(130, "AddSessionConfigEntry", ADDRESS, ADDRESS, ADDRESS);
    public static final Slot RUN_WITH_BINDING = checked(133, "RunWithBinding", ADDRESS, ADDRESS, ADDRESS);
    public static final Slot CREATE_IO_BINDING = checked(134, "CreateIoBinding", ADDRESS, ADDRESS);
    public static final Slot RELEASE_IO_BINDING = new Slot(135, CFunction.ofVoid("ReleaseIoBinding", ADDRESS));
    public static final Slot BIND_INPUT = checked(136, "BindInput", ADDRESS, ADDRESS, ADDRESS);
    public static final Slot BIND_OUTPUT = checked(137, "BindOutput", ADDRESS, ADDRESS, ADDRESS);
    public static final Slot BIND_OUTPUT_TO_DEVICE = checked(138, "BindOutputToDevice", ADDRESS, ADDRESS, ADDRESS);
    public static final Slot GET_BOUND_OUTPUT_VALUES =
            checked(140, "GetBoundOutputValues", ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    public static final Slot ADD_RUN_CONFIG_ENTRY = checked(165, "AddRunConfigEntry", ADDRESS, ADDRESS, ADDRESS);
    public static final Slot REGISTER_ALLOCATOR = checked(176, "RegisterAllocator", ADDRESS, ADDRESS);
    public static final Slot UNREGISTER_ALLOCATOR = checked(177, "UnregisterAllocator", ADDRESS, ADDRESS);
    public static final Slot SESSION_OPTIONS_SET_CUSTOM_CREATE_THREAD_FN =
            checked(196, "SessionOptionsSetCustomCreateThreadFn", ADDRESS, ADDRESS);
    public static final Slot SESSION_OPTIONS_SET_CUSTOM_JOIN_THREAD_FN =
            checked(198, "SessionOptionsSetCustomJoinThreadFn", ADDRESS, ADDRESS);
    public static final Slot SESSION_OPTIONS_APPEND_EXECUTION_PROVIDER_CUDA_V2 =
            checked(204, "SessionOptionsAppendExecutionProvider_CUDA_V2", ADDRESS, ADDRESS);
    public static final Slot CREATE_CUDA_PROVIDER_OPTIONS = checked(205, "CreateCUDAProviderOptions", ADDRESS);
    public static final Slot UPDATE_CUDA_PROVIDER_OPTIONS =
            checked(206, "UpdateCUDAProviderOptions", ADDRESS, ADDRESS, ADDRESS, JAVA_LONG);
    public static final Slot RELEASE_CUDA_PROVIDER_OPTIONS =
            new Slot(208, CFunction.ofVoid("ReleaseCUDAProviderOptions", ADDRESS));
    public static final Slot MEMORY_INFO_GET_DEVICE_TYPE =
            new Slot(225, CFunction.ofVoid("MemoryInfoGetDeviceType", ADDRESS, ADDRESS));
    public static final Slot UPDATE_CUDA_PROVIDER_OPTIONS_WITH_VALUE =
            checked(263, "UpdateCUDAProviderOptionsWithValue", ADDRESS, ADDRESS, ADDRESS);
    public static final Slot SESSION_GET_MEMORY_INFO_FOR_INPUTS =
            checked(380, "SessionGetMemoryInfoForInputs", ADDRESS, ADDRESS, JAVA_LONG);
    public static final Slot TENSOR_TYPE_AND_SHAPE_HAS_SHAPE =
            new Slot(390, CFunction.of("TensorTypeAndShape_HasShape", JAVA_BOOLEAN, ADDRESS));
    public static final Slot GET_TENSOR_ELEMENT_TYPE_AND_SHAPE_DATA_REFERENCE =
            checked(414, "GetTensorElementTypeAndShapeDataReference", ADDRESS, ADDRESS, ADDRESS, ADDRESS);

    private Ort() {}

    /** A function that returns an {@code OrtStatus}, which is null on success. */
    private static Slot checked(int index, String name, MemoryLayout... parameters) {
        return new Slot(index, CFunction.of(name, ADDRESS, parameters));
    }
}
