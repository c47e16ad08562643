package dev.hotbay.shared.driver;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.ExportableMemory;
import dev.hotbay.device.spi.Kernels;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.ffm.NativeLibrary;
import java.lang.annotation.Annotation;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The part of a driver that is the same for every vendor: it loads the library on first need, and offers the abilities
 * for which that has the symbols.
 *
 * @param <R> the vendor's runtime
 */
public abstract class VendorDriver<R extends VendorRuntime> implements Driver {
    private final String kind;
    private final LibrarySetting setting;
    private volatile @Nullable Loaded<R> loaded;

    /**
     * @param config the annotation type that declares the setting {@code library}
     * @param properties the component's properties
     * @param names the library's usual names and places, in order
     */
    protected VendorDriver(
            String kind, Class<? extends Annotation> config, Map<String, ?> properties, String... names) {
        this.kind = kind;
        this.setting = new LibrarySetting(kind, config, List.of(names));
        setting.update(properties);
    }

    /** Wraps the loaded library, and says which symbols each ability needs. */
    protected abstract R bind(NativeLibrary library, Abilities abilities);

    /** Withdraws the abilities that the devices turn out to lack, once they have been listed. */
    protected void probe(R runtime, Abilities abilities) {}

    /** The vendor's kernels, which have a class of their own. */
    protected Optional<Kernels> kernels() {
        return Optional.empty();
    }

    /** The vendor's exportable memory, which has a class of its own. */
    protected Optional<ExportableMemory> exports() {
        return Optional.empty();
    }

    @Override
    public final String kind() {
        return kind;
    }

    @Override
    public final String handleFormat() {
        return kind + "/1 " + Long.toHexString(runtime().library().handle());
    }

    @Override
    public final synchronized List<DeviceInfo> devices() {
        Loaded<R> candidate = loaded;
        if (candidate == null) {
            NativeLibrary library = setting.load();
            Abilities abilities = new Abilities(library);
            R runtime = bind(library, abilities);
            candidate = new Loaded<>(runtime, abilities, new ContextCalls(runtime, abilities.has(Streams.class)));
        }
        List<DeviceInfo> devices;
        try {
            devices = candidate.runtime.discover();
            if (loaded == null && !devices.isEmpty()) {
                probe(candidate.runtime, candidate.abilities);
            }
        } catch (UnavailableException absent) {
            throw absent;
        } catch (HotbayException failure) {
            throw new UnavailableException(String.valueOf(failure.getMessage()), failure);
        }
        if (devices.isEmpty()) {
            throw new UnavailableException(candidate.runtime.library() + " finds no device.");
        }
        loaded = candidate;
        return devices;
    }

    @Override
    public final <T> Optional<T> ability(Class<T> type) {
        if (!loaded().abilities.has(type)) {
            return Optional.empty();
        }
        if (type == ExportableMemory.class) {
            return exports().map(type::cast);
        }
        return type == Kernels.class ? kernels().map(type::cast) : Driver.super.ability(type);
    }

    @Override
    public final List<String> limitations() {
        return loaded().abilities.limitations();
    }

    @Override
    public final void withContext(long context, Runnable call) {
        runtime().withContext(context, call);
    }

    /** Takes new settings. A library that is in use stays in use, since every live handle belongs to it. */
    protected final void configure(Map<String, ?> properties) {
        if (setting.update(properties) && loaded != null) {
            LoggerFactory.getLogger(VendorDriver.class)
                    .warn(
                            "{} stays in use until the {} driver's bundle is restarted.",
                            runtime().library(),
                            kind);
        }
    }

    /** The path that one of the driver's settings holds now. */
    protected final Optional<Path> path(String key) {
        return setting.path(key);
    }

    /** The vendor's runtime. */
    protected final R runtime() {
        return loaded().runtime;
    }

    /** The usual shapes of a call in a context. */
    protected final ContextCalls calls() {
        return loaded().calls;
    }

    private Loaded<R> loaded() {
        Loaded<R> current = loaded;
        if (current == null) {
            throw new IllegalStateException("The " + kind + " driver has not listed its devices yet.");
        }
        return current;
    }

    private record Loaded<R>(R runtime, Abilities abilities, ContextCalls calls) {}
}
