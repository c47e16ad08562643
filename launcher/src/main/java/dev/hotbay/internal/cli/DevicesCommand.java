package dev.hotbay.internal.cli;

import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.internal.container.Container;
import dev.hotbay.shared.text.Sizes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.osgi.framework.BundleContext;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceEvent;
import org.osgi.framework.ServiceReference;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "devices", description = "Lists devices and providers, and says why any is unavailable.")
final class DevicesCommand implements Callable<Integer> {
    private static final String PYTHON = "dev.hotbay.python";

    /** These have no status to tell, and only take time to start, unless a bundle of the user's needs them. */
    private static final Set<String> SILENT =
            Set.of("dev.hotbay.conformance", "dev.hotbay.pinned", "dev.hotbay.safetensors");

    @Mixin
    StartOptions start = new StartOptions();

    @Mixin
    JsonOption json = new JsonOption();

    @Override
    public Integer call() throws IOException, InvalidSyntaxException {
        Container.Builder builder = Container.builder()
                .without(name -> start.bundles.isEmpty() && SILENT.contains(name))
                .first("org.apache.felix.scr", "dev.hotbay.device", PYTHON)
                .listener(DevicesCommand::askPythonEarly);
        try (Container container = start.startUnmonitored(builder)) {
            List<Device> devices = container.service(Devices.class).list();
            List<Status> statuses = statuses(container.context());
            if (json.wanted()) {
                printJson(devices, statuses);
            } else {
                printTables(devices, statuses);
            }
        }
        return Main.DONE;
    }

    /** Python is the slowest to answer, as it has a process to run. It does so while the other bundles start. */
    private static void askPythonEarly(ServiceEvent event) {
        ServiceReference<?> service = event.getServiceReference();
        if (event.getType() == ServiceEvent.REGISTERED
                && service.getBundle().getSymbolicName().equals(PYTHON)) {
            BundleContext context = service.getBundle().getBundleContext();
            Runnable ask = () -> {
                if (context.getService(service) instanceof StatusSource source) {
                    var _ = source.status();
                }
            };
            // It remembers the answer, and any failure comes again when all are asked.
            var _ = CompletableFuture.runAsync(ask, Thread.ofPlatform().daemon()::start);
        }
    }

    private static List<Status> statuses(BundleContext context) throws InvalidSyntaxException {
        // In parallel, since each may have a library to load or an interpreter to ask.
        return context.getServiceReferences(StatusSource.class, null).parallelStream()
                .map(context::getService)
                .filter(Objects::nonNull)
                .flatMap(source -> source.status().stream())
                .sorted(Comparator.comparing((Status status) -> !status.role().equals("driver"))
                        .thenComparing(Status::role)
                        .thenComparing(Status::kind))
                .toList();
    }

    private static void printJson(List<Device> devices, List<Status> statuses) throws IOException {
        Terminal.json(out -> {
            Terminal.jsonArray(out, "devices", devices, device -> {
                out.writeStringField("id", device.id());
                out.writeStringField("kind", device.kind());
                out.writeStringField("name", device.name());
            });
            List<Status> unavailable =
                    statuses.stream().filter(status -> !status.available()).toList();
            Terminal.jsonArray(out, "unavailable", unavailable, status -> {
                out.writeStringField("kind", status.kind());
                out.writeStringField("reason", status.detail());
            });
        });
    }

    private static void printTables(List<Device> devices, List<Status> statuses) throws IOException {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("DEVICE", "MEMORY", "NAME"));
        devices.forEach(device -> rows.add(List.of(device.id(), Sizes.format(device.totalMemory()), device.name())));
        Terminal.table(rows);

        rows.clear();
        rows.add(List.of());
        rows.add(List.of("ROLE", "KIND", "STATE", "DETAIL"));
        statuses.forEach(status -> rows.add(List.of(
                status.role(), status.kind(), status.available() ? "available" : "unavailable", status.detail())));
        Terminal.table(rows);
    }
}
