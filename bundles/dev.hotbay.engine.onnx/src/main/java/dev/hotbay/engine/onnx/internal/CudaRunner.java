package dev.hotbay.engine.onnx.internal;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.engine.onnx.internal.capi.Api;
import dev.hotbay.engine.onnx.internal.capi.Ort;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.spi.Operand;
import java.lang.foreign.Arena;
import java.util.stream.IntStream;

/**
 * Queues a run on Hotbay's stream, with the CUDA execution provider. It goes through an {@code OrtIoBinding}, as a
 * plain run would bring each new output to the host. It follows ONNX Runtime's source, and has never run on a GPU.
 */
@CHeader("cuda.h")
final class CudaRunner extends OnnxRunner {
    private static final CFunction SYNCHRONIZE = CFunction.of("cuStreamSynchronize", JAVA_INT, ADDRESS);
    private static final CFunction COPY =
            CFunction.of("cuMemcpyDtoDAsync_v2", JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, ADDRESS);

    private final long stream;
    private final boolean readsOnHost;

    CudaRunner(LoadedGraph graph, long stream) {
        super(graph);
        this.stream = stream;
        api.set(Ort.ADD_RUN_CONFIG_ENTRY, options, "disable_synchronize_execution_providers", "1");
        readsOnHost = hasInputForHost();
    }

    /** The provider's own allocator gives way to the environment's, which is Hotbay's. */
    static void appendProvider(Api api, long sessionOptions, int ordinal, long stream) {
        try (Cleanup cleanup = new Cleanup(api);
                Arena arena = Arena.ofConfined()) {
            long cuda = cleanup.own(Ort.RELEASE_CUDA_PROVIDER_OPTIONS, api.get(Ort.CREATE_CUDA_PROVIDER_OPTIONS));
            long keys =
                    arena.allocateFrom(ADDRESS, arena.allocateFrom("device_id")).address();
            long values = arena.allocateFrom(ADDRESS, arena.allocateFrom(Integer.toString(ordinal)))
                    .address();
            // In this order, as the first call resets each option that it is not given.
            api.call(Ort.UPDATE_CUDA_PROVIDER_OPTIONS, cuda, keys, values, 1);
            long key = arena.allocateFrom("user_compute_stream").address();
            api.call(Ort.UPDATE_CUDA_PROVIDER_OPTIONS_WITH_VALUE, cuda, key, stream);
            api.call(Ort.SESSION_OPTIONS_APPEND_EXECUTION_PROVIDER_CUDA_V2, sessionOptions, cuda);
        }
    }

    @Override
    void execute() {
        if (readsOnHost) {
            // BindInput copies such an input at once, and in the order of no stream.
            callDriver(SYNCHRONIZE, stream);
        }
        try (Cleanup cleanup = new Cleanup(api);
                Scratch array = Scratch.take(Long.BYTES)) {
            long binding = cleanup.own(Ort.RELEASE_IO_BINDING, api.get(Ort.CREATE_IO_BINDING, graph.session()));
            for (int index = 0; index < feeds.count(); index++) {
                api.call(Ort.BIND_INPUT, binding, feeds.name(index), feeds.value(index));
            }
            for (int index = 0; index < fetches.count(); index++) {
                if (fetches.operand(index) == null) {
                    api.call(Ort.BIND_OUTPUT_TO_DEVICE, binding, fetches.name(index), graph.memory());
                } else {
                    api.call(Ort.BIND_OUTPUT, binding, fetches.name(index), fetches.value(index));
                }
            }
            api.call(Ort.RUN_WITH_BINDING, graph.session(), options, binding);

            long allocator = api.get(Ort.GET_ALLOCATOR_WITH_DEFAULT_OPTIONS);
            long count = api.get(Ort.GET_BOUND_OUTPUT_VALUES, binding, allocator, array.address());
            for (int index = 0; index < count; index++) {
                long value = Api.element(array.getLong(0), index);
                if (fetches.operand(index) == null) {
                    fetches.adopt(index, value);
                } else {
                    api.release(Ort.RELEASE_VALUE, value);
                }
            }
            api.free(array.getLong(0));
        }
    }

    @Override
    void copy(Operand source, Operand target) {
        callDriver(COPY, target.address(), source.address(), source.layout().byteSize(), stream);
    }

    private boolean hasInputForHost() {
        try (Scratch places = Scratch.take((long) feeds.count() * Long.BYTES)) {
            api.call(Ort.SESSION_GET_MEMORY_INFO_FOR_INPUTS, graph.session(), places.address(), feeds.count());
            return IntStream.range(0, feeds.count())
                    .mapToLong(index -> Api.element(places.address(), index))
                    .anyMatch(memory -> memory != 0 && isHost(memory));
        }
    }

    private boolean isHost(long memory) {
        try (Scratch type = Scratch.take(Integer.BYTES)) {
            api.function(Ort.MEMORY_INFO_GET_DEVICE_TYPE).call(memory, type.address());
            return type.getInt(0) == Ort.DEVICE_TYPE_CPU;
        }
    }

    private static void callDriver(CFunction function, long... arguments) {
        int code = (int) Driver.LIBRARY.function(function).call(arguments);
        if (code != 0) {
            throw new ModelException(function + " failed with CUDA's error " + code + ". See hotbay verify.", code);
        }
    }

    private static final class Driver {
        /** The one that ONNX Runtime has loaded. */
        static final NativeLibrary LIBRARY = NativeLibrary.open("libcuda.so.1");
    }
}
