package dev.hotbay.internal.cli;

import dev.hotbay.conformance.Conformance;
import dev.hotbay.conformance.Conformance.Outcome;
import dev.hotbay.conformance.Conformance.Result;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.internal.container.Container;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "verify", description = "Runs the conformance checks on every device present.")
final class VerifyCommand implements Callable<Integer> {
    @Mixin
    StartOptions start = new StartOptions();

    @Mixin
    DeviceOption only = new DeviceOption();

    @Mixin
    JsonOption json = new JsonOption();

    @Override
    public Integer call() throws IOException {
        List<Result> all = new ArrayList<>();
        try (Container container = start.startUnmonitored()) {
            List<Device> devices =
                    only.id == null ? container.service(Devices.class).list() : List.of(only.choose(container, start));
            if (devices.isEmpty()) {
                throw new IllegalStateException("There is no device to verify. 'hotbay devices' says why.");
            }
            for (Device device : devices) {
                List<Result> results = verify(container.service(Conformance.class), device.id());
                all.addAll(results);
                if (!json.wanted()) {
                    print(device, results);
                }
            }
        }
        if (json.wanted()) {
            Terminal.json(out -> Terminal.jsonArray(out, "checks", all, result -> {
                out.writeStringField("device", result.device());
                out.writeStringField("name", result.name());
                out.writeStringField("status", status(result));
                if (!result.detail().isEmpty()) {
                    out.writeStringField("detail", result.detail());
                }
            }));
        }
        long failed = count(all, Outcome.FAILED);
        if (failed > 0) {
            throw new IllegalStateException(failed + " of " + all.size() + " checks failed.");
        }
        return Main.DONE;
    }

    private static List<Result> verify(Conformance conformance, String device) {
        AtomicInteger done = new AtomicInteger();
        try (ProgressLine progress = new ProgressLine("Verifying " + device)) {
            return conformance.verify(
                    device, _ -> progress.describe(device + ": " + done.incrementAndGet() + " checks done"));
        }
    }

    private void print(Device device, List<Result> results) throws IOException {
        Terminal.table(results.stream()
                .map(result -> List.of(result.device(), status(result), result.name(), result.detail()))
                .toList());
        Terminal.line("%s%s: %d passed, %d failed, %d skipped"
                .formatted(
                        device.id(),
                        start.label(device.kind()),
                        count(results, Outcome.PASSED),
                        count(results, Outcome.FAILED),
                        count(results, Outcome.SKIPPED)));
    }

    private static String status(Result result) {
        return result.outcome().name().toLowerCase(Locale.ROOT);
    }

    private static long count(List<Result> results, Outcome outcome) {
        return results.stream().filter(result -> result.outcome() == outcome).count();
    }
}
