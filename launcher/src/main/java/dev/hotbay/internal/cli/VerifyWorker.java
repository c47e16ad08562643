package dev.hotbay.internal.cli;

import com.sun.management.HotSpotDiagnosticMXBean;
import dev.hotbay.conformance.Conformance;
import dev.hotbay.conformance.Conformance.Evidence;
import dev.hotbay.core.Status;
import dev.hotbay.device.Device;
import dev.hotbay.internal.container.Container;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.osgi.framework.InvalidSyntaxException;

/**
 * The process in which {@code verify --report} runs its checks, one for each request of a {@link WorkerProcess}.
 *
 * <p>A request is a line on standard input. Its answer is a properties file, since native libraries print to standard
 * output as they please. The first answer needs no request: it says that Hotbay has started, and lists the work.
 */
final class VerifyWorker {
    /** The answer's file in the shared folder. */
    static final String ANSWER = "answer";
    /** A request for a thread dump, which is served even while a check hangs, and the file that it goes to. */
    static final String THREADS = "threads";

    static final String PROVIDERS = "providers";
    static final String CHECK = "check";
    static final String EXIT = "exit";

    private final Path folder;
    private final BlockingQueue<String> requests = new LinkedBlockingQueue<>();

    VerifyWorker(Path folder) {
        this.folder = folder;
    }

    int serve(Supplier<Container> start, Function<Container, List<Device>> devices)
            throws IOException, InterruptedException {
        PlatformThreads.start("hotbay-verify-requests", this::listen);
        try (Container container = start.get()) {
            answer(describe(container, devices.apply(container)));
            for (String request = requests.take(); !request.equals(EXIT); request = requests.take()) {
                List<String> words = List.of(request.split("\t", -1));
                answer(attempt(() -> words.getFirst().equals(PROVIDERS)
                        ? providers(container)
                        : check(container.service(Conformance.class), words.get(1), words.get(2))));
            }
            return Main.DONE;
        } catch (BadInputException e) {
            answer(Map.of("refusal", String.valueOf(e.getMessage())));
            return Main.BAD_INPUT;
        } catch (RuntimeException e) {
            answer(failure(e));
            return Main.FAILED;
        }
    }

    private void listen() {
        var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        try {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.equals(THREADS)) {
                    dumpThreads();
                } else {
                    requests.add(line);
                }
            }
        } catch (IOException e) {
            Terminal.error("The checks' process cannot take requests: " + e);
        }
        // The command has gone, perhaps by SIGKILL, and an orderly exit could wait for a check that hangs.
        Runtime.getRuntime().halt(Main.FAILED);
    }

    private void dumpThreads() throws IOException {
        Path partial = folder.resolve(THREADS + ".part");
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .dumpThreads(partial.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        Files.move(partial, folder.resolve(THREADS), StandardCopyOption.ATOMIC_MOVE);
    }

    private static Map<String, String> describe(Container container, List<Device> devices) {
        Map<String, String> facts = new TreeMap<>();
        facts.put(
                "checks", String.join("\n", container.service(Conformance.class).checkNames()));
        facts.put("devices", lines(devices.stream().map(Device::id)));
        for (Device device : devices) {
            facts.put(
                    "device." + device.id(),
                    "%s, %s bytes, %s"
                            .formatted(device.name(), device.totalMemory(), new TreeMap<>(device.properties())));
        }
        facts.put(
                "bundles",
                lines(Arrays.stream(container.context().getBundles())
                        .map(bundle -> bundle.getSymbolicName() + " " + bundle.getVersion())));
        return facts;
    }

    private static Map<String, String> providers(Container container) throws InvalidSyntaxException {
        return DevicesCommand.statuses(container.context()).stream()
                .collect(Collectors.toMap(
                        status -> "provider." + status.role() + " " + status.kind(),
                        VerifyWorker::describe,
                        (first, second) -> first + " " + second));
    }

    private static String describe(Status status) {
        return (status.available() ? "available: " : "unavailable: ") + status.detail();
    }

    private static Map<String, String> check(Conformance kit, String device, String name) {
        Evidence evidence = kit.runCheck(device, name);
        return Map.of(
                "outcome", evidence.result().outcome().name(),
                "detail", evidence.result().detail(),
                "route", evidence.route(),
                "stack", evidence.stackTrace());
    }

    private static Map<String, String> attempt(Callable<Map<String, String>> work) {
        try {
            return work.call();
        } catch (Exception e) {
            return failure(e);
        }
    }

    private static Map<String, String> failure(Exception e) {
        var stack = new StringWriter();
        e.printStackTrace(new PrintWriter(stack));
        return Map.of("outcome", Conformance.Outcome.FAILED.name(), "detail", e.toString(), "stack", stack.toString());
    }

    private static String lines(Stream<String> lines) {
        return lines.collect(Collectors.joining("\n"));
    }

    private void answer(Map<String, String> fields) throws IOException {
        var properties = new Properties();
        properties.putAll(fields);
        Path partial = folder.resolve(ANSWER + ".part");
        try (OutputStream out = Files.newOutputStream(partial)) {
            properties.store(out, null);
        }
        Files.move(partial, folder.resolve(ANSWER), StandardCopyOption.ATOMIC_MOVE);
    }
}
