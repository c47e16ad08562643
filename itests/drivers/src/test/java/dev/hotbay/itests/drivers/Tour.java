package dev.hotbay.itests.drivers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.device.spi.BlockingWaits;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.ExpandableSegments;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.HostRegistration;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.PeerCopies;
import dev.hotbay.device.spi.StreamQueries;
import dev.hotbay.device.spi.StreamQueries.CaptureStatus;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.driver.host.internal.HostDriver;
import dev.hotbay.ffm.NativeCallException;
import dev.hotbay.ffm.NativeMemory;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Calls every method of a driver that cannot decline, and checks the bytes. Closing it waits for the devices and releases what it made. */
final class Tour implements AutoCloseable {
    private static final int BYTES = 65_536;

    final List<NativeCallException> refusedReleases = new ArrayList<>();

    private final Driver driver;
    private final Streams streams;
    private final Runnable afterEachStep;
    private final Deque<Runnable> releases = new ArrayDeque<>();
    private long context;
    private long stream;
    private long memory;
    private long pinned;

    Tour(Driver driver, Runnable afterEachStep) {
        this.driver = driver;
        this.streams = driver.ability(Streams.class).orElseThrow();
        this.afterEachStep = afterEachStep;
    }

    void run() {
        context = keep(driver.openContext(1));
        assertThat(driver.freeMemory(context)).isPositive();
        stream = keep(streams.createStream(context));
        memory = keep(driver.allocate(context, 2 * BYTES));
        pinned = keep(driver.allocatePinned(context, BYTES));
        driver.withContext(context, () -> {});
        copies();
        events();
        driver.ability(BlockingWaits.class).ifPresent(this::blockingWait);
        driver.ability(StreamQueries.class)
                .ifPresent(queries ->
                        assertThat(queries.captureStatus(context, stream)).isEqualTo(CaptureStatus.NONE));
        driver.ability(Graphs.class).ifPresent(this::graph);
        driver.ability(HostRegistration.class).ifPresent(this::registration);
        driver.ability(ExpandableSegments.class).ifPresent(this::segments);
        driver.ability(PeerCopies.class).ifPresent(this::peers);
    }

    @Override
    public void close() {
        if (stream != 0) {
            Runnable synchronize = driver.synchronizer(context);
            if (!release(synchronize)) {
                release(synchronize);
            }
        }
        while (!releases.isEmpty()) {
            release(releases.pop());
        }
    }

    private void copies() {
        NativeMemory.ALL.asSlice(pinned, BYTES).fill((byte) 0x11);
        driver.copy(context, CopyKind.HOST_TO_DEVICE, pinned, memory, BYTES, stream);
        driver.fill(context, memory + 1, (byte) 0xf2, BYTES - 2, stream);
        driver.copy(context, CopyKind.DEVICE_TO_DEVICE, memory, memory + BYTES, BYTES, stream);
        byte[] expected = OnEmulators.filled(BYTES, 0xf2);
        expected[0] = 0x11;
        expected[BYTES - 1] = 0x11;
        assertThat(download(memory + BYTES, pinned)).isEqualTo(expected);
    }

    private void events() {
        long start = keep(streams.createEvent(context, true));
        long end = keep(streams.createEvent(context, true));
        long plain = keep(streams.createEvent(context, false));
        streams.recordEvent(context, start, stream);
        streams.recordEvent(context, plain, stream);
        streams.waitForEvent(context, stream, plain);
        streams.recordEvent(context, end, stream);
        finish();
        assertThat(streams.isEventDone(context, plain)).isTrue();
        assertThat(streams.elapsedNanos(context, start, end)).isBetween(0L, OnEmulators.PATIENCE.toNanos());
    }

    private void blockingWait(BlockingWaits waits) {
        long event = keep(streams.createEvent(context, false));
        streams.recordEvent(context, event, stream);
        waits.awaitEvent(context, event);
        assertThat(streams.isEventDone(context, event)).isTrue();
    }

    private void graph(Graphs graphs) {
        // A stream whose capture fails to end is of no more use, so this one is not the tour's own.
        Owned capturing = streams.createStream(context);
        long graph;
        try {
            graphs.beginCapture(context, capturing.handle());
            driver.fill(context, memory, (byte) 0x33, BYTES, capturing.handle());
            graph = keep(graphs.endCapture(context, capturing.handle()));
        } finally {
            release(capturing.release());
        }
        assertThat(download(memory, pinned)).doesNotContain((byte) 0x33);
        graphs.launch(context, graph, stream);
        assertThat(download(memory, pinned)).isEqualTo(OnEmulators.filled(BYTES, 0x33));
    }

    private void registration(HostRegistration registration) {
        Owned block = new HostDriver().allocate(0, BYTES);
        // A range that could not be unregistered must not come to the next tour.
        long host = keep(new Owned(block.handle(), () -> {
            if (refusedReleases.isEmpty()) {
                block.release().run();
            }
        }));
        keep(registration.register(context, host, BYTES));
        fillAndCheck(host, 0x44);
    }

    private void segments(ExpandableSegments segments) {
        long piece = segments.granularity(context);
        long space = keep(segments.reserve(context, 3 * piece));
        keep(segments.commit(context, space + piece, piece));
        keep(segments.commit(context, space + 2 * piece, piece));
        fillAndCheck(space + 2 * piece - BYTES / 2, 0x55);
    }

    private void peers(PeerCopies peers) {
        long otherContext = keep(driver.openContext(2));
        long other = keep(driver.allocate(otherContext, BYTES));
        driver.fill(context, memory, (byte) 0x66, BYTES, stream);
        peers.copyBetween(context, context, memory, otherContext, other, BYTES, stream);
        peers.copyBetween(context, otherContext, other, context, memory + BYTES, BYTES, stream);
        assertThat(download(memory + BYTES, pinned)).isEqualTo(OnEmulators.filled(BYTES, 0x66));
    }

    private void fillAndCheck(long host, int value) {
        driver.fill(context, memory, (byte) value, BYTES, stream);
        assertThat(download(memory, host)).isEqualTo(OnEmulators.filled(BYTES, value));
    }

    private byte[] download(long source, long host) {
        driver.copy(context, CopyKind.DEVICE_TO_HOST, source, host, BYTES, stream);
        finish();
        return NativeMemory.ALL.asSlice(host, BYTES).toArray(ValueLayout.JAVA_BYTE);
    }

    /** Waits in one call, not by polling, so that every tour makes the same calls. */
    private void finish() {
        driver.synchronizer(context).run();
        assertThat(streams.isStreamIdle(context, stream)).isTrue();
        afterEachStep.run();
    }

    private long keep(Owned made) {
        releases.push(made.release());
        afterEachStep.run();
        return made.handle();
    }

    private boolean release(Runnable release) {
        try {
            release.run();
            afterEachStep.run();
            return true;
        } catch (NativeCallException refused) {
            refusedReleases.add(refused);
            return false;
        }
    }
}
