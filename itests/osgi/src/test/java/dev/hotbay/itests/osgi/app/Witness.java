package dev.hotbay.itests.osgi.app;

import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.core.Health;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceEvent;
import org.osgi.framework.ServiceReference;

/** An application that asks for a transport in the instant that its device arrives, and reports through a file. */
public final class Witness implements BundleActivator {
    private static final String CUDA = "(&(objectClass=dev.hotbay.device.Device)(device.id=cuda:0))";
    private static final String CORE = "(objectClass=dev.hotbay.device.Devices)";

    private final List<String> arrivals = new CopyOnWriteArrayList<>();
    private final AtomicInteger mostCores = new AtomicInteger();
    private BundleContext context;
    private Thread reporter;
    private volatile boolean stopped;

    @Override
    public void start(BundleContext context) throws InvalidSyntaxException {
        this.context = context;
        context.addServiceListener(event -> countCores(), CORE);
        context.addServiceListener(
                event -> {
                    if (event.getType() == ServiceEvent.REGISTERED) {
                        arrived(event.getServiceReference());
                    }
                },
                CUDA);
        context.getServiceReferences(Device.class, CUDA).forEach(this::arrived);
        countCores();
        reporter = Thread.ofPlatform().start(() -> {
            try {
                for (; !stopped; Thread.sleep(50)) {
                    report();
                }
                report();
            } catch (InterruptedException | IOException e) {
                throw new IllegalStateException(e);
            }
        });
    }

    @Override
    public void stop(BundleContext context) throws InterruptedException {
        stopped = true;
        reporter.join();
    }

    private void arrived(ServiceReference<?> device) {
        try (Communicator world = services(Collectives.class).getFirst().world((Device) context.getService(device))) {
            arrivals.add(world.route().transport());
        } catch (RuntimeException e) {
            arrivals.add(e.toString());
        }
    }

    private void countCores() {
        mostCores.accumulateAndGet(references(Devices.class).size(), Math::max);
    }

    private void report() throws IOException {
        var report = new Properties();
        report.setProperty("stopped", Boolean.toString(stopped));
        report.setProperty("failures", mostCores.get() > 1 ? "[two cores]" : "[]");
        report.setProperty("arrivals", arrivals.toString());
        report.setProperty(
                "core",
                references(Devices.class).stream()
                        .map(core -> String.valueOf(
                                core.getBundle() == null
                                        ? null
                                        : core.getBundle().getVersion()))
                        .collect(Collectors.joining()));
        try {
            report.setProperty(
                    "status",
                    services(StatusSource.class).stream()
                            .flatMap(source -> source.status().stream())
                            .map(status -> status.kind() + ": " + status.detail())
                            .collect(Collectors.joining("\n")));
            for (Health health : services(Health.class)) {
                Health.Report found = health.check();
                report.setProperty("health", "is " + found.level() + " " + found.findings());
            }
        } catch (IllegalStateException e) {
            report.setProperty("status", "A service has just left: " + e);
        }
        Path file = Path.of(System.getenv(LoadActivator.REPORT));
        Path draft = Path.of(file + ".new");
        try (OutputStream out = Files.newOutputStream(draft)) {
            report.store(out, null);
        }
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    private <T> List<T> services(Class<T> type) {
        return references(type).stream()
                .map(context::getService)
                .filter(Objects::nonNull)
                .toList();
    }

    private <T> List<ServiceReference<T>> references(Class<T> type) {
        try {
            return List.copyOf(context.getServiceReferences(type, null));
        } catch (InvalidSyntaxException e) {
            throw new AssertionError(e);
        }
    }
}
