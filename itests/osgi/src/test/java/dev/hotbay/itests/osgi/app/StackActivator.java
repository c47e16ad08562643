package dev.hotbay.itests.osgi.app;

import dev.hotbay.collective.Collectives;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.storage.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.WeakHashMap;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.wiring.BundleWiring;

/** Runs a {@link StackLoad} on each of some stacks inside another process, and reports on them through a file. */
public final class StackActivator implements BundleActivator {
    /** The header that names the kinds of the drivers and providers to wait for. Each driver gets a load. */
    public static final String KINDS = "Test-Kinds";

    /** What the name of the file adds to that of the {@link LoadActivator}'s. */
    public static final String SUFFIX = ".stacks";

    private final List<StackLoad> loads = new ArrayList<>();
    private final Map<ClassLoader, Long> loaders = new WeakHashMap<>();
    private Thread reporter;
    private volatile boolean stopped;

    @Override
    public void start(BundleContext context) {
        reporter = Thread.ofPlatform().start(() -> {
            try {
                run(context, Path.of(System.getenv(LoadActivator.REPORT) + SUFFIX));
            } catch (InterruptedException | InvalidSyntaxException | IOException e) {
                throw new IllegalStateException(e);
            }
        });
    }

    @Override
    public void stop(BundleContext context) throws InterruptedException {
        stopped = true;
        reporter.join();
    }

    private void run(BundleContext context, Path file)
            throws InterruptedException, InvalidSyntaxException, IOException {
        List<String> kinds = List.of(context.getBundle().getHeaders().get(KINDS).split(","));
        var report = new Properties();
        while (!stopped) {
            List<Status> stacks = status(context, kinds);
            if (loads.isEmpty() && stacks.stream().filter(Status::available).count() == kinds.size()) {
                startLoads(context, stacks, file);
            }
            report.setProperty("stacks.status", stacks.toString());
            report.setProperty("stacks.retired", Long.toString(countRetiredLoaders(context)));
            describeLoads(report);
            LoadActivator.write(report, file);
            Thread.sleep(100);
        }
        for (StackLoad load : loads) {
            load.close();
        }
        describeLoads(report);
        report.setProperty("stacks.stopped", "true");
        LoadActivator.write(report, file);
    }

    private void startLoads(BundleContext context, List<Status> stacks, Path file) throws IOException {
        Devices devices = service(context, Devices.class);
        for (Status driver : stacks) {
            if (driver.role().equals("driver")) {
                Device first = devices.get(driver.kind() + ":0");
                loads.add(new StackLoad(
                        service(context, Collectives.class),
                        service(context, Storage.class),
                        List.of(first, first.isHost() ? first : devices.get(driver.kind() + ":1")),
                        file.resolveSibling(driver.kind() + ".bin")));
            }
        }
    }

    private void describeLoads(Properties report) {
        long slowest = loads.stream().mapToLong(StackLoad::rounds).min().orElse(0);
        report.setProperty("stacks.rounds", Long.toString(slowest));
        report.setProperty(
                "stacks.routes", loads.stream().map(StackLoad::routes).toList().toString());
        report.setProperty(
                "stacks.failures",
                loads.stream()
                        .flatMap(load -> load.failures().stream())
                        .toList()
                        .toString());
    }

    /** The class loaders that are still there although their bundles were uninstalled. */
    private long countRetiredLoaders(BundleContext context) {
        for (Bundle bundle : context.getBundles()) {
            BundleWiring wiring = bundle.adapt(BundleWiring.class);
            ClassLoader loader = wiring == null || bundle.getState() != Bundle.ACTIVE ? null : wiring.getClassLoader();
            if (loader != null) {
                loaders.put(loader, bundle.getBundleId());
            }
        }
        long retired = loaders.values().stream()
                .filter(id -> context.getBundle(id) == null)
                .count();
        if (retired > 0) {
            System.gc();
        }
        return retired;
    }

    private static List<Status> status(BundleContext context, List<String> kinds) throws InvalidSyntaxException {
        return context.getServiceReferences(StatusSource.class, null).stream()
                .map(context::getService)
                .filter(Objects::nonNull)
                .flatMap(source -> source.status().stream())
                .filter(status -> kinds.contains(status.kind()))
                .toList();
    }

    private static <T> T service(BundleContext context, Class<T> type) {
        return context.getService(context.getServiceReference(type));
    }
}
