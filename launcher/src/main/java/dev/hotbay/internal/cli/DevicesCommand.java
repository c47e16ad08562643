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
import java.util.concurrent.Callable;
import org.osgi.framework.BundleContext;
import org.osgi.framework.InvalidSyntaxException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "devices", description = "Lists devices and providers, and says why any is unavailable.")
final class DevicesCommand implements Callable<Integer> {
    @Mixin
    StartOptions start = new StartOptions();

    @Mixin
    JsonOption json = new JsonOption();

    @Override
    public Integer call() throws IOException, InvalidSyntaxException {
        try (Container container = start.startUnmonitored()) {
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

    static List<Status> statuses(BundleContext context) throws InvalidSyntaxException {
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
