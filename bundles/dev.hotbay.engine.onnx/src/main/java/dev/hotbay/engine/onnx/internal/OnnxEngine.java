package dev.hotbay.engine.onnx.internal;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.engine.onnx.internal.capi.Libraries;
import dev.hotbay.engine.onnx.internal.format.ModelFile;
import dev.hotbay.ffm.NativeAccess;
import dev.hotbay.model.spi.Engine;
import dev.hotbay.model.spi.Session;
import dev.hotbay.model.spi.SessionSpec;
import dev.hotbay.shared.settings.Settings;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.Designate;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;
import org.slf4j.LoggerFactory;

/** Runs ONNX models with ONNX Runtime. It touches no native code until it is started. */
@Component(configurationPid = "hotbay.engine.onnx")
@Designate(ocd = OnnxEngine.Config.class)
public final class OnnxEngine implements Engine {
    /** The settings. */
    @ObjectClassDefinition(name = "Hotbay ONNX engine")
    public @interface Config {
        /** {@return where another build is} */
        @AttributeDefinition(
                description = "Path of another build of libonnxruntime.so, such as one for CUDA, or of its folder")
        String library() default "";

        /** {@return how many threads work on one run} */
        @AttributeDefinition(description = "Threads for one run of a model that does not say; 0 for one on each core")
        int threads() default 0;
    }

    private static final int MOST_THREADS = 1024;

    private volatile Optional<Path> library = Optional.empty();
    private volatile int threads;
    private volatile @Nullable Environment environment;
    private volatile Optional<Path> loaded = Optional.empty();

    /** Loads nothing yet. */
    @Activate
    public OnnxEngine(Map<String, ?> properties) {
        modified(properties);
    }

    @Modified
    void modified(Map<String, ?> properties) {
        Settings.apply(Config.class, properties, settings -> {
            Optional<Path> path = settings.path("library");
            threads = settings.integer("threads", 0, MOST_THREADS);
            library = path;
        });
        if (environment != null) {
            pendingChange().ifPresent(LoggerFactory.getLogger(OnnxEngine.class)::warn);
        }
    }

    @Override
    public String kind() {
        return "onnx";
    }

    @Override
    public boolean isSelfContained() {
        return library.isEmpty() && NativeAccess.denial().isEmpty() && Libraries.isBundled();
    }

    @Override
    public void start() {
        NativeAccess.denial().ifPresent(reason -> {
            throw new UnavailableException(reason);
        });
        loaded = library;
        environment = new Environment(loaded.map(Libraries::at).orElseGet(Libraries::bundled));
    }

    @Override
    public List<String> details() {
        Environment started = started();
        List<String> details = new ArrayList<>();
        details.add("It has ONNX Runtime " + started.api().version() + " from "
                + loaded.map(Path::toString).orElse("its bundle") + ", for "
                + (started.hasCuda() ? "the host and CUDA." : "the host."));
        pendingChange().ifPresent(details::add);
        return details;
    }

    @Override
    public boolean bindsDirectly(Device device) {
        return started().binds(device);
    }

    @Override
    public List<Path> externalFiles(Path model, Set<String> suppliedWeights) {
        try (Arena arena = Arena.ofConfined()) {
            return new ModelFile(model, suppliedWeights, arena).externalFiles();
        }
    }

    @Override
    public Session open(SessionSpec spec) {
        int wanted = spec.threads() > 0 ? spec.threads() : threads;
        // The library's own count is the machine's, whatever a container is allowed.
        return new OnnxSession(
                started(), spec, wanted > 0 ? wanted : Runtime.getRuntime().availableProcessors());
    }

    @Override
    public void stop() {
        Environment started = environment;
        environment = null;
        if (started != null) {
            started.close();
        }
    }

    private Optional<String> pendingChange() {
        return library.equals(loaded)
                ? Optional.empty()
                : Optional.of("The new engine.onnx.library takes effect when the engine's bundle is restarted.");
    }

    private Environment started() {
        Environment started = environment;
        if (started == null) {
            throw new IllegalStateException("The ONNX engine has not been started.");
        }
        return started;
    }
}
