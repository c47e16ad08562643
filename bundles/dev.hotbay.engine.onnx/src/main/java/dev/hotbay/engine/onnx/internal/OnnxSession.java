package dev.hotbay.engine.onnx.internal;

import dev.hotbay.engine.onnx.internal.callback.Allocators;
import dev.hotbay.engine.onnx.internal.capi.Api;
import dev.hotbay.engine.onnx.internal.capi.Ort;
import dev.hotbay.engine.onnx.internal.capi.Slot;
import dev.hotbay.engine.onnx.internal.format.ModelFile;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.TensorSpec;
import dev.hotbay.model.spi.Block;
import dev.hotbay.model.spi.Operand;
import dev.hotbay.model.spi.Runner;
import dev.hotbay.model.spi.Session;
import dev.hotbay.model.spi.SessionSpec;
import dev.hotbay.shared.text.Sizes;
import java.io.File;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** An {@code OrtSession}. The caller's weights are inputs to it, which follow the model's own in every run. */
final class OnnxSession implements Session {
    /** How long an idle worker spins. The library's default keeps a core busy for tens of milliseconds after a run. */
    private static final String SPIN_MICROSECONDS = "500";

    private final Environment environment;
    private final Api api;
    private final SessionSpec spec;
    private final Cleanup cleanup;
    private final Set<String> weights;
    private final List<TensorSpec> inputs;
    private final List<TensorSpec> outputs;
    private final LoadedGraph graph;

    OnnxSession(Environment environment, SessionSpec spec, int threads) {
        this.environment = environment;
        this.api = environment.api();
        this.spec = spec;
        this.cleanup = new Cleanup(api);
        try (Arena arena = Arena.ofConfined()) {
            ModelFile file = new ModelFile(spec.file(), spec.weights().keySet(), arena);
            weights = Set.copyOf(file.suppliedWeights());

            // Makes room, or fails, before the library has read anything.
            standIn(file.weightBytes()).close();
            long handle = Allocators.charging(spec.allocator(), () -> load(file, threads, arena));
            cleanup.add(standIn(file.weightBytes() - environment.allocators().heldBytes(spec.allocator()))::close);

            inputs = Signature.INPUTS.of(api, handle).stream()
                    .filter(input -> !weights.contains(input.name()))
                    .toList();
            outputs = Signature.OUTPUTS.of(api, handle);
            graph = new LoadedGraph(
                    environment,
                    handle,
                    environment.memoryOf(spec.device()),
                    inputs.stream().map(TensorSpec::name).toList(),
                    weights.stream().collect(Collectors.toMap(name -> name, this::weight)),
                    outputs.stream().map(TensorSpec::name).toList());
        } catch (RuntimeException | Error e) {
            cleanup.close();
            throw e;
        }
    }

    @Override
    public List<TensorSpec> inputs() {
        return inputs;
    }

    @Override
    public List<TensorSpec> outputs() {
        return outputs;
    }

    @Override
    public Set<String> weightsInUse() {
        return weights;
    }

    @Override
    public Runner newRunner() {
        return spec.device().isHost() ? new HostRunner(graph) : new CudaRunner(graph, spec.stream());
    }

    @Override
    public void close() {
        cleanup.close();
    }

    /**
     * ONNX Runtime takes from its allocator only the weights that it packs or puts on a device. It keeps the rest on the
     * C heap or mapped, so the scope is charged for a block of their size, which is never touched.
     */
    private Block standIn(long weightBytes) {
        Block block = spec.allocator().allocateHost(Math.max(0, weightBytes));
        if (block == null) {
            throw new ModelException("There is no room for " + Sizes.format(weightBytes)
                    + " of weights. Free some memory, or raise the scope's quota.");
        }
        return block;
    }

    private long load(ModelFile file, int threads, Arena arena) {
        Path path = spec.file().toAbsolutePath();
        String folder = path.resolveSibling("").toString();
        try (Cleanup temporary = new Cleanup(api)) {
            long options = temporary.own(Ort.RELEASE_SESSION_OPTIONS, api.get(Ort.CREATE_SESSION_OPTIONS));
            configure(options, threads);
            if (weights.isEmpty()) {
                long name = arena.allocateFrom(path.toString()).address();
                return create(Ort.CREATE_SESSION, environment.handle(), name, options);
            }
            MemorySegment model = file.withWeightsAsInputs(name -> weight(name).layout(), arena);
            api.set(
                    Ort.ADD_SESSION_CONFIG_ENTRY,
                    options,
                    "session.model_external_initializers_file_folder_path",
                    folder);
            return create(
                    Ort.CREATE_SESSION_FROM_ARRAY, environment.handle(), model.address(), model.byteSize(), options);
        } catch (ModelException e) {
            // The user knows nothing of the snapshot's folder.
            String message = String.valueOf(e.getMessage()).replace(folder + File.separator, "");
            throw e.code().isPresent() ? new ModelException(message, e.code().getAsInt()) : e;
        }
    }

    private long create(Slot function, long... arguments) {
        return cleanup.own(Ort.RELEASE_SESSION, api.get(function, arguments));
    }

    private void configure(long options, int threads) {
        api.set(Ort.ADD_SESSION_CONFIG_ENTRY, options, "session.load_model_format", "ONNX");
        api.set(Ort.ADD_SESSION_CONFIG_ENTRY, options, "session.use_env_allocators", "1");
        api.set(Ort.ADD_SESSION_CONFIG_ENTRY, options, "session.intra_op.spin_duration_us", SPIN_MICROSECONDS);
        api.call(Ort.DISABLE_CPU_MEM_ARENA, options);
        api.call(Ort.SET_INTRA_OP_NUM_THREADS, options, threads);
        api.call(
                Ort.SESSION_OPTIONS_SET_CUSTOM_CREATE_THREAD_FN,
                options,
                environment.workers().createFunction());
        api.call(
                Ort.SESSION_OPTIONS_SET_CUSTOM_JOIN_THREAD_FN,
                options,
                environment.workers().joinFunction());
        if (!spec.device().isHost()) {
            CudaRunner.appendProvider(api, options, spec.device().ordinal(), spec.stream());
        }
    }

    private Operand weight(String name) {
        return Objects.requireNonNull(spec.weights().get(name));
    }
}
