package dev.hotbay.itests.mixed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.itests.Retry;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** All that one sequence has open, each thing with its model. Only the sequence's thread changes it. */
final class World {
    /** The limit for what happens on another thread. */
    static final Duration SOON = Duration.ofSeconds(10);

    final Installation installation;
    final Random random;
    final Device device;
    final Device host;
    final Map<String, Integer> tally;
    final List<String> history = new CopyOnWriteArrayList<>();
    final Upheaval upheaval;
    final Holdups holdups = new Holdups();
    final Ledger ledger = new Ledger();
    final List<Tenant> tenants = new ArrayList<>();
    final List<Lane> lanes = new ArrayList<>();
    final List<Handle> handles = new ArrayList<>();
    final List<Holder> holders = new ArrayList<>();
    final List<Job> jobs = new ArrayList<>();

    /** Compares what is not memory with its model, once no work is left. */
    final List<Runnable> checks = new ArrayList<>();

    /** Owns the files, the communicators and the like, so that tenants pay for their memory alone. */
    final Scope services;

    /** For the other rank's copies of isolated scopes' bytes. */
    final Scope secretServices;

    private final long exportsBefore = ManagedTensor.liveExports();
    private int names;

    World(Installation installation, long seed, Map<String, Integer> tally) {
        this.installation = installation;
        this.tally = tally;
        random = new Random(new SplittableRandom(seed).nextLong());
        device = installation.device(installation.platform.kind() + ":0");
        host = installation.device("host:0");
        services = scopes().named("services");
        secretServices = scopes().isolated("secret services");
        upheaval = new Upheaval(this, seed);
        openTenant(false);
        openTenant(false);
        openTenant(true);
    }

    /** Whether a tenant writes {@link Secrets}. */
    boolean hasSecrets(Tenant tenant) {
        return tenant.scope.isIsolated() && installation.platform.showsLeaks();
    }

    Scopes scopes() {
        return installation.hotbay.service(Scopes.class);
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** The newest are the likeliest, so that steps build on each other. */
    <T> Optional<T> pick(List<T> choices, Predicate<T> fits) {
        List<T> fitting = choices.stream().filter(fits).toList();
        int from = oneIn(2) ? Math.max(0, fitting.size() - 3) : 0;
        return fitting.isEmpty() ? Optional.empty() : Optional.of(pick(fitting.subList(from, fitting.size())));
    }

    boolean oneIn(int odds) {
        return random.nextInt(odds) == 0;
    }

    String name(String prefix) {
        return prefix + ++names;
    }

    /** Adds to the description of the current step. */
    void note(Object... details) {
        String more = Arrays.stream(details).map(String::valueOf).collect(Collectors.joining(" "));
        history.set(history.size() - 1, history.getLast() + " " + more);
    }

    void count(String event) {
        tally.merge(event, 1, Integer::sum);
    }

    void openTenant(boolean isolated) {
        String name = name(isolated ? "isolated" : "tenant");
        var tenant = new Tenant(isolated ? scopes().isolated(name) : scopes().named(name));
        tenants.add(tenant);
        ledger.add(tenant);
    }

    Lane lane() {
        if (lanes.isEmpty() || (lanes.size() < 3 && oneIn(4))) {
            lanes.add(new Lane(this, pick(tenants)));
        }
        Lane lane = oneIn(2) ? lanes.getFirst() : pick(lanes);
        note("on", lane);
        return lane;
    }

    /** Waits for the work that a program would know of, and leaves the rest for Hotbay to wait for. */
    void settle(Block block) {
        if (upheaval.hasBegun()) {
            drain(); // Any work may have failed, and the bytes are right only if none has.
        } else if (block.last != null) {
            block.last.settle();
        }
    }

    void drain() {
        jobs.forEach(Job::settle);
        jobs.clear();
    }

    void checkEverything() {
        drain();
        for (Handle handle : handles) {
            byte[] actual = upheaval.driverHasStopped()
                    ? peek(
                            handle.buffer().address(),
                            handle.length(),
                            handle.buffer().kind())
                    : handle.buffer().toByteArray();
            handle.cells().check(actual);
        }
        holders.forEach(holder -> holder.check().run());
        checks.forEach(Runnable::run);
        Retry.within(SOON, ledger::checkExactly);
        ledger.forgetReleased();
    }

    /** Reads by address, as another library would. Null where only a driver that has stopped could. */
    @SuppressWarnings("restricted")
    byte @Nullable [] peek(long address, int length, MemoryKind kind) {
        Emulator emulator = installation.platform.emulator;
        if (kind.isHostAccessible()) {
            return MemorySegment.ofAddress(address).reinterpret(length).toArray(ValueLayout.JAVA_BYTE);
        } else if (emulator != null && upheaval.driverHasStopped()) {
            return emulator.read(address, length);
        } else if (upheaval.driverHasStopped()) {
            return null;
        }
        try (Buffer wrapped = wrap(address, length, kind)) {
            return wrapped.toByteArray();
        }
    }

    /** Memory that Hotbay does not know to be its own. */
    Buffer wrap(long address, int length, MemoryKind kind) {
        return device.in(services).wrapUnchecked(address, length, kind, () -> {});
    }

    void closeEverything() {
        history.add("close everything");
        List<Runnable> closers = new ArrayList<>();
        handles.forEach(handle -> closers.add(handle.buffer()::close));
        holders.forEach(holder -> closers.add(holder.release()));
        lanes.forEach(lane -> closers.add(lane.stream::close));
        Collections.shuffle(closers, random);
        closers.forEach(Runnable::run);
        tenants.forEach(tenant -> tenant.scope.close());
        services.close();
        secretServices.close();
        Retry.within(SOON, () -> {
            ledger.checkEmpty();
            assertThat(services.usedBytes()).as("charge of the services").isZero();
            assertThat(installation.hotbay.service(Devices.class).holdings()).isEmpty();
            assertThat(ManagedTensor.liveExports()).as("exports").isEqualTo(exportsBefore);
            assertThat(device.contextReferences()).as("holds on the context").isZero();
        });
    }
}
