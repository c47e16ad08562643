package dev.hotbay.collective.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.internal.call.CheckedCall;
import dev.hotbay.collective.shm.internal.ShmProvider;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.CollectiveProvider.Reach;
import dev.hotbay.collective.spi.DeviceTransport;
import dev.hotbay.collective.spi.HostTransport;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.Transport;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** A provider that moves data through shared memory, but has the gaps and manners of another kind of transport. */
final class Imitation implements CollectiveProvider {
    final AtomicInteger open = new AtomicInteger();
    volatile RuntimeException vendorError;

    /** Runs as each call reaches the transport. */
    volatile Runnable onCall = () -> {};

    volatile Runnable onCheck = () -> {};
    volatile Consumer<Roster> onConnect = _ -> {};

    private final ShmProvider shm = new ShmProvider(Map.of());
    private final Function<HostTransport, Transport> disguise;

    private Imitation(boolean asVendor, Predicate<Call> supported) {
        disguise = inner -> asVendor ? new Vendor(inner, supported) : new Library(inner, supported);
    }

    /** Like MPI: it neither compares calls nor cancels them. */
    static Imitation ofLibrary(Predicate<Call> supported) {
        return new Imitation(false, supported);
    }

    /** Like NCCL, on the host's software streams: it never times out, and an aborted call ends as if all were well. */
    static Imitation ofVendor(Predicate<Call> supported) {
        return new Imitation(true, supported);
    }

    @Override
    public String name() {
        return "imitation";
    }

    @Override
    public Reach reach() {
        return Reach.MACHINE;
    }

    @Override
    public String deviceKind() {
        return "host";
    }

    @Override
    public Optional<String> whyUnavailable() {
        return Optional.empty();
    }

    @Override
    public Transport connect(Roster roster) {
        onConnect.accept(roster);
        Transport transport = disguise.apply((HostTransport) shm.connect(roster));
        open.incrementAndGet();
        return transport;
    }

    private abstract class Disguise implements Transport {
        final HostTransport inner;
        private final Predicate<Call> supported;

        Disguise(HostTransport inner, Predicate<Call> supported) {
            this.inner = inner;
            this.supported = supported;
        }

        @Override
        public boolean supports(Call call) {
            return supported.test(call);
        }

        @Override
        public void abort() {
            inner.abort();
        }

        @Override
        public void close() {
            inner.close();
            open.decrementAndGet();
        }
    }

    private final class Library extends Disguise implements HostTransport {
        Library(HostTransport inner, Predicate<Call> supported) {
            super(inner, supported);
        }

        @Override
        public void run(Call call) {
            onCall.run();
            assertThat(supports(call)).isTrue();
            inner.run(call);
        }

        @Override
        public void transfer(List<? extends Call> transfers) {
            inner.transfer(transfers);
        }

        @Override
        public boolean cancels() {
            return false;
        }
    }

    private final class Vendor extends Disguise implements DeviceTransport {
        Vendor(HostTransport inner, Predicate<Call> supported) {
            super(inner, supported);
        }

        @Override
        public void enqueue(List<? extends Call> calls, long stream) {
            onCall.run();
            assertThat(calls).allMatch(this::supports).allMatch(call -> call.byteSize() > 0 || call.send() == 0);
            List<CheckedCall> patient =
                    calls.stream().map(Vendor::withoutTimeout).toList();
            try {
                if (calls.getFirst().operation().isPointToPoint()) {
                    inner.transfer(patient);
                } else {
                    inner.run(patient.getFirst());
                }
            } catch (CollectiveException ignored) {
                // A vendor's stream does not say that its work was cut short.
            }
        }

        @Override
        public void check() {
            onCheck.run();
            if (vendorError != null) {
                throw vendorError;
            }
        }

        private static CheckedCall withoutTimeout(Call call) {
            CheckedCall copy = new CheckedCall();
            copy.setKind(call.operation(), call.dataType(), call.reduction(), call.peer(), Duration.ofDays(1));
            copy.setMemory(call.send(), call.receive(), call.count(), call.byteSize());
            return copy;
        }
    }
}
