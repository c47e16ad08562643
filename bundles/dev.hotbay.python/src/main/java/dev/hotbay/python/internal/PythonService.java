package dev.hotbay.python.internal;

import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.collective.Collectives;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.ffm.NativeAccess;
import dev.hotbay.python.Python;
import dev.hotbay.python.PythonException;
import dev.hotbay.python.internal.module.Services;
import dev.hotbay.python.internal.runtime.InstallationFinder;
import dev.hotbay.python.internal.runtime.Interpreter;
import dev.hotbay.python.internal.runtime.TaskRunner;
import dev.hotbay.shared.settings.Settings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.Designate;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;

/**
 * The Python service. It touches Python on first use only. It is immediate, so that what Python holds does not depend
 * on whether some bundle is using the service at the moment.
 */
@Component(immediate = true, configurationPid = "hotbay.python")
@Designate(ocd = PythonService.Config.class)
public final class PythonService implements Python, StatusSource {
    /** The settings. */
    @ObjectClassDefinition(name = "Hotbay Python", description = "CPython in this process.")
    public @interface Config {
        /** Which Python. */
        @AttributeDefinition(
                description = "The python executable, which may be a virtual environment's. Blank means HOTBAY_PYTHON,"
                        + " else python3 on the path. Once Python has started, a change waits for the next process.",
                required = false)
        String executable() default "";
    }

    private final BundleContext context;
    private final String revision;
    private final Services services;

    @Reference(cardinality = ReferenceCardinality.OPTIONAL)
    volatile @Nullable Checkpoints checkpoints;

    @Reference(cardinality = ReferenceCardinality.OPTIONAL)
    volatile @Nullable Collectives collectives;

    private volatile InstallationFinder discovery = new InstallationFinder("");
    private @Nullable Session session;
    private boolean stopped;

    /** Does not look for Python yet. */
    @Activate
    public PythonService(BundleContext context, @Reference Devices devices, Map<String, ?> properties) {
        this.context = context;
        revision = "Revision " + context.getBundle().getVersion();
        services = new Services(
                devices, () -> present(checkpoints, "safetensors"), () -> present(collectives, "collective"));
        configure(properties);
    }

    @Modified
    void configure(Map<String, ?> properties) {
        Settings.apply(
                Config.class, properties, settings -> discovery = new InstallationFinder(settings.text("executable")));
    }

    @Deactivate
    synchronized void stop() {
        stopped = true;
        if (session != null) {
            session.close();
            session = null;
        }
    }

    @Override
    public List<Status> status() {
        try {
            requireNativeAccess();
            String detail =
                    Interpreter.running().orElseGet(() -> discovery.get().describe());
            return List.of(new Status("python", "python", true, revision + " is serving. " + detail));
        } catch (UnavailableException e) {
            return List.of(new Status("python", "python", false, revision + " cannot serve. " + e.getMessage()));
        }
    }

    @Override
    public void rescan() {
        discovery.forget();
    }

    @Override
    public boolean canImport(String module) {
        try {
            return session().canImport(module);
        } catch (UnavailableException e) {
            return false;
        }
    }

    @Override
    public void define(String module, String source) {
        session().define(module, source);
    }

    @Override
    public List<Tensor> call(Device device, String function, @Nullable Object... arguments) {
        return session().call(device, function, Arrays.asList(arguments), result -> {
            List<?> items = switch (result) {
                case null -> List.of();
                case List<?> list -> list;
                default -> List.of(result);
            };
            return items.stream()
                    .map(item -> returned(item, Tensor.class, function))
                    .toList();
        });
    }

    @Override
    public <T> T call(Class<T> result, Device device, String function, @Nullable Object... arguments) {
        return session().call(device, function, Arrays.asList(arguments), value -> returned(value, result, function));
    }

    @Override
    public int run(Device device, Path script, List<String> arguments) {
        String path = checkedPath(script);
        return session().run(inOwnScope(device), path, List.copyOf(arguments));
    }

    @Override
    public int runAndFinalize(Device device, Path script, List<String> arguments) {
        String path = checkedPath(script);
        return session().runAndFinalize(inOwnScope(device), path, List.copyOf(arguments));
    }

    private static String checkedPath(Path script) {
        if (!Files.isReadable(script) || Files.isDirectory(script)) {
            throw new IllegalArgumentException("There is no readable Python script at " + script + ".");
        }
        // Python's working folder can differ from Java's, which is fixed.
        return script.toAbsolutePath().toString();
    }

    /** A script is not expected to close its tensors, so they must not be reported as the caller's leak. */
    private Device inOwnScope(Device device) {
        return services.devices().get(device.id());
    }

    private synchronized Session session() {
        if (stopped) {
            throw TaskRunner.stopped();
        }
        if (session == null) {
            requireNativeAccess();
            Interpreter.start(discovery);
            session = new Session(services, context.getDataFile("modules"));
        }
        return session;
    }

    private static void requireNativeAccess() {
        NativeAccess.denial().ifPresent(reason -> {
            throw new UnavailableException(reason);
        });
    }

    private static <T> T returned(@Nullable Object value, Class<T> type, String function) {
        if (!type.isInstance(value)) {
            String actual = value == null
                    ? "None"
                    : value instanceof Tensor
                            ? "a Tensor"
                            : "a " + value.getClass().getSimpleName();
            throw new PythonException(
                    "TypeError",
                    function + " returned " + actual + " where Java expects a " + type.getSimpleName() + ".");
        }
        return type.cast(value);
    }

    private static <T> T present(@Nullable T service, String bundle) {
        if (service == null) {
            throw new UnavailableException("This needs the bundle dev.hotbay." + bundle + ", which is not running.");
        }
        return service;
    }
}
