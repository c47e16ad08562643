package dev.hotbay.console.internal;

import static dev.hotbay.console.internal.Table.size;

import dev.hotbay.conformance.Conformance;
import dev.hotbay.conformance.Conformance.Outcome;
import dev.hotbay.conformance.Conformance.Result;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Holding;
import dev.hotbay.model.ModelStats;
import dev.hotbay.model.Models;
import dev.hotbay.pinned.PinnedPool;
import dev.hotbay.shared.text.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.felix.service.command.Descriptor;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;

/** The {@code hotbay:} commands. Each returns the text to show. */
@Component(
        service = Commands.class,
        property = {
            "osgi.command.scope=hotbay",
            "osgi.command.function=devices",
            "osgi.command.function=drivers",
            "osgi.command.function=pools",
            "osgi.command.function=scopes",
            "osgi.command.function=leases",
            "osgi.command.function=models",
            "osgi.command.function=rescan",
            "osgi.command.function=verify"
        })
public final class Commands {
    private static final String NO_DEVICE = "There is no device. hotbay:drivers says why.";

    private final Devices devices;
    private final Scopes scopes;

    // These come and go while a command runs, which a constructor cannot follow.
    @Reference
    private volatile List<StatusSource> sources = List.of();

    @Reference
    private volatile List<PinnedPool> pools = List.of();

    @Reference(cardinality = ReferenceCardinality.OPTIONAL)
    private volatile @Nullable Conformance kit;

    @Reference(cardinality = ReferenceCardinality.OPTIONAL)
    private volatile @Nullable Models models;

    @Activate
    public Commands(@Reference Devices devices, @Reference Scopes scopes) {
        this.devices = devices;
        this.scopes = scopes;
    }

    @Descriptor("List the devices, and the memory that Hotbay holds on each")
    public String devices() {
        var table = new Table("DEVICE", "STATE", "MEMORY", "HELD", "NAME");
        for (Device device : devices.list()) {
            table.add(
                    device.id(),
                    word(device.state()),
                    size(device.totalMemory()),
                    size(device.outstandingBytes()),
                    device.name());
        }
        return table.or(NO_DEVICE);
    }

    @Descriptor("List the drivers and providers, and why any is unavailable")
    public String drivers() {
        var table = new Table("ROLE", "KIND", "AVAILABLE", "DETAIL");
        sources.stream()
                .flatMap(source -> source.status().stream())
                .sorted(Comparator.comparing(Status::role).thenComparing(Status::kind))
                .forEach(status ->
                        table.add(status.role(), status.kind(), status.available() ? "yes" : "no", status.detail()));
        return table.or("No driver or provider is installed.");
    }

    @Descriptor("Show each device's memory cache and pinned pool")
    public String pools() {
        var table = new Table("DEVICE", "POOL", "IN USE", "PEAK", "RESERVED", "SEGMENTS");
        for (Device device : devices.list()) {
            addPool(table, device, "device", device.cache().stats());
            pools.stream()
                    .filter(pool -> pool.device().equals(device))
                    .forEach(pool -> addPool(table, device, "pinned", pool.stats()));
        }
        return table.or(NO_DEVICE);
    }

    @Descriptor("List the scopes, with their memory and quotas")
    public String scopes() {
        var table = new Table("SCOPE", "USED", "PEAK", "QUOTA");
        for (Scope scope : scopes.list()) {
            OptionalLong quota = scope.quota();
            table.add(
                    scope.name(),
                    size(scope.usedBytes()),
                    size(scope.peakBytes()),
                    quota.isPresent() ? size(quota.getAsLong()) : "none");
        }
        return table.or("No scope is open.");
    }

    @Descriptor("Show who holds what, and so why a driver has not left yet")
    public String leases() {
        var table = new Table("DEVICE", "STATE", "SCOPE", "HOLDS", "COUNT", "BYTES");
        Set<String> lingering = new TreeSet<>();
        for (Holding held : devices.holdings()) {
            table.add(held.device(), word(held.state()), held.scope(), held.what(), held.count(), size(held.bytes()));
            if (held.state() == DeviceState.GONE) {
                lingering.add(Text.printable(held.device()));
            }
        }
        return lingering.stream()
                .map(id -> "\nThe driver of " + id + " has stopped. Its context stays until the holders above let go.")
                .collect(Collectors.joining("", table.or("Nothing is held."), ""));
    }

    @Descriptor("List the open models, with their memory, their runs and any problem")
    public String models() {
        var table = new Table(
                "MODEL", "DEVICE", "SCOPE", "ENGINE", "GENERATION", "BYTES", "RUNS", "FAILED", "EVICTIONS", "PROBLEM");
        Models service = models;
        for (ModelStats model : service == null ? List.<ModelStats>of() : service.list()) {
            table.add(
                    model.name(),
                    model.device(),
                    model.scope(),
                    model.engine().orElse("evicted"),
                    model.generation(),
                    size(model.bytes()),
                    model.runs(),
                    model.failures(),
                    model.evictions(),
                    model.problem().orElse(""));
        }
        return table.or("No model is open.");
    }

    @Descriptor("Look again for libraries and devices that were absent")
    public String rescan() {
        sources.forEach(StatusSource::rescan);
        return drivers();
    }

    @Descriptor("Run the conformance checks on some devices, or on all")
    public String verify(@Descriptor("device ids, such as cuda:0") String... ids) {
        Conformance checks = kit;
        if (checks == null) {
            System.err.println("Install the bundle dev.hotbay.conformance first.");
            return "Nothing was checked.";
        }
        List<String> chosen = ids.length > 0
                ? List.of(ids)
                : devices.list().stream().map(Device::id).toList();
        List<Result> results = new ArrayList<>();
        for (String id : chosen) {
            results.addAll(checks.verify(id, Commands::show));
        }
        return results.isEmpty()
                ? NO_DEVICE
                : Stream.of(Outcome.values())
                        .map(outcome -> results.stream()
                                        .filter(result -> result.outcome() == outcome)
                                        .count() + " " + word(outcome))
                        .collect(Collectors.joining(", "));
    }

    /** Failures go to standard error, which gives {@code hotbay shell} a failing status. */
    private static void show(Result result) {
        (result.outcome() == Outcome.FAILED ? System.err : System.out).println(line(result));
    }

    private static String line(Result result) {
        String line =
                "%-7s %s %s  %s".formatted(word(result.outcome()), result.device(), result.name(), result.detail());
        return Text.printable(line.stripTrailing());
    }

    private static void addPool(Table table, Device device, String pool, CacheStats stats) {
        table.add(
                device.id(),
                pool,
                size(stats.get("active_bytes.current")),
                size(stats.get("active_bytes.peak")),
                size(stats.get("allocated_bytes.current")),
                stats.get("allocations.current"));
    }

    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
