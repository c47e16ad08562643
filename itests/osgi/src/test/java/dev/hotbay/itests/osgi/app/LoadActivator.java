package dev.hotbay.itests.osgi.app;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Buffer;
import dev.hotbay.pinned.PinnedPool;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Objects;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;
import org.osgi.framework.InvalidSyntaxException;

/** Runs the {@link Load} inside another process, and reports on it through a file. */
public final class LoadActivator implements BundleActivator {
    /** The environment variable that names the file. */
    public static final String REPORT = "HOTBAY_TEST_REPORT";

    private static final String HOST = "(device.id=host:0)";

    private Thread reporter;
    private volatile boolean stopped;

    @Override
    public void start(BundleContext context) {
        reporter = Thread.ofPlatform().start(() -> {
            try {
                run(context, Path.of(System.getenv(REPORT)));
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
        while (context.getServiceReferences(PinnedPool.class, HOST).isEmpty()) {
            if (stopped) {
                return;
            }
            Thread.sleep(50);
        }
        PinnedPool pool = context.getService(
                context.getServiceReferences(PinnedPool.class, HOST).iterator().next());
        var report = new Properties();
        var load = new Load(pool.device(), 8);
        try (load) {
            while (!stopped) {
                report.setProperty("rounds", Long.toString(load.rounds()));
                report.setProperty("failures", load.failures().toString());
                report.setProperty("bundles", activeBundles(context));
                report.setProperty("status", status(context));
                report.setProperty("pins48MiB", Boolean.toString(pins(pool, 48 << 20)));
                write(report, file);
                Thread.sleep(100);
            }
        }
        report.setProperty("failures", load.failures().toString());
        report.setProperty("stopped", "true");
        write(report, file);
    }

    private static boolean pins(PinnedPool pool, long bytes) {
        try (Buffer _ = pool.acquire(bytes)) {
            return true;
        } catch (MemoryExhaustedException e) {
            return false;
        }
    }

    private static String activeBundles(BundleContext context) {
        return Stream.of(context.getBundles())
                .filter(bundle -> bundle.getState() == Bundle.ACTIVE)
                .map(bundle -> bundle.getSymbolicName() + "/" + bundle.getVersion())
                .collect(Collectors.joining(" "));
    }

    private static String status(BundleContext context) throws InvalidSyntaxException {
        return context.getServiceReferences(StatusSource.class, null).stream()
                .map(context::getService)
                .filter(Objects::nonNull)
                .flatMap(source -> source.status().stream())
                .filter(status ->
                        status.role().equals("driver") && status.kind().equals("host"))
                .map(Status::detail)
                .collect(Collectors.joining("\n"));
    }

    static void write(Properties report, Path file) throws IOException {
        Path draft = Path.of(file + ".new");
        try (OutputStream out = Files.newOutputStream(draft)) {
            report.store(out, null);
        }
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }
}
