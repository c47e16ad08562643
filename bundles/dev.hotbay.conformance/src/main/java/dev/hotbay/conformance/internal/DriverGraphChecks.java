package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectFilled;
import static dev.hotbay.conformance.internal.RawDevice.bytes;
import static dev.hotbay.conformance.internal.StreamChecks.PLATFORM;
import static dev.hotbay.conformance.internal.StreamChecks.on;
import static dev.hotbay.conformance.internal.Trial.KIB;

import dev.hotbay.device.Capture;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.StreamQueries;
import dev.hotbay.device.spi.StreamQueries.CaptureStatus;
import dev.hotbay.device.spi.Streams;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.Executors;

/** What {@link Graphs} owes: a capture runs nothing, and each launch runs all of it, in order and in its stream's. */
final class DriverGraphChecks {
    private final Trial trial;
    private final RawDevice raw;
    private final Graphs graphs;
    private final long stream;

    private DriverGraphChecks(Trial trial) {
        this.trial = trial;
        raw = trial.raw();
        raw.ability(Streams.class);
        graphs = raw.ability(Graphs.class);
        stream = raw.stream();
    }

    static List<Check> all() {
        return List.of(
                Check.alone(
                        "driver.graph-runs-every-node-at-each-launch", trial -> new DriverGraphChecks(trial).nodes()),
                Check.alone("driver.graph-keeps-the-order-of-its-nodes", trial -> new DriverGraphChecks(trial).chain()),
                Check.alone("driver.graph-launches-in-stream-order", trial -> new DriverGraphChecks(trial).inOrder()),
                Check.alone("driver.tells-when-a-stream-captures", trial -> new DriverGraphChecks(trial).status()));
    }

    /** Captures some work on {@link #stream}. The three steps each have a thread, as the relaxed mode allows. */
    private long capture(Runnable work) {
        // Hotbay puts off its own frees, which could break this capture, only for a capture that it knows of.
        try (Capture _ = trial.stream().beginCapture()) {
            graphs.beginCapture(raw.context(), stream);
            try {
                on(PLATFORM, Executors.callable(work));
            } catch (RuntimeException | Error e) {
                try {
                    raw.own(graphs.endCapture(raw.context(), stream));
                } catch (RuntimeException also) {
                    e.addSuppressed(also);
                }
                throw e;
            }
            return raw.own(on(PLATFORM, () -> graphs.endCapture(raw.context(), stream)));
        }
    }

    private void launch(long graph) {
        graphs.launch(raw.context(), graph, stream);
        raw.finish(stream);
    }

    /** No node depends on another, so a missing one is named. */
    private void nodes() {
        MemorySegment hostInput = raw.pinned(KIB).fill((byte) 0x7F);
        MemorySegment downloaded = raw.pinned(KIB);
        long input = raw.holding(bytes(hostInput), stream);
        long outputs = raw.holding(new byte[3 * KIB], stream);
        long graph = capture(() -> {
            raw.upload(hostInput, outputs, stream);
            raw.fill(outputs + KIB, 0x55, KIB, stream);
            raw.copy(input, outputs + 2 * KIB, KIB, stream);
            raw.download(input, downloaded, stream);
        });
        expectFilled("Captured work ran before any launch: its target", 0, raw.read(outputs, 3 * KIB, stream));
        expectFilled("A captured download ran before any launch: its target", 0, bytes(downloaded));
        for (int launch = 1; launch <= 3; launch++) {
            hostInput.fill((byte) launch);
            raw.fill(input, launch, KIB, stream);
            raw.fill(outputs, 0, 3 * KIB, stream);
            launch(graph);
            String lost = "Launch " + launch + " of a graph missed node ";
            expectFilled(lost + "1, an upload: its target", launch, raw.read(outputs, KIB, stream));
            expectFilled(lost + "2, a fill: its target", 0x55, raw.read(outputs + KIB, KIB, stream));
            expectFilled(lost + "3, a copy: its target", launch, raw.read(outputs + 2 * KIB, KIB, stream));
            expectFilled(lost + "4, a download: its target", launch, bytes(downloaded));
        }
    }

    private void chain() {
        long links = 16;
        long cells = raw.holding(new byte[(int) links * KIB], stream);
        long graph = capture(() -> {
            raw.fill(cells, 7, KIB, stream);
            for (long link = 1; link < links; link++) {
                raw.copy(cells + (link - 1) * KIB, cells + link * KIB, KIB, stream);
            }
        });
        launch(graph);
        expectFilled("A graph's nodes ran out of order: a chain of copies", 7, raw.read(cells, links * KIB, stream));
    }

    /** The launch is on another stream than the capture was, between a write and a read. */
    private void inOrder() {
        long other = raw.stream();
        long input = raw.allocate(KIB);
        long output = raw.allocate(KIB);
        MemorySegment seen = raw.pinned(KIB);
        long graph = capture(() -> raw.copy(input, output, KIB, stream));
        Backlog.lengthen(copies -> {
            raw.fill(input, 1, KIB, other);
            raw.fill(output, 0, KIB, other);
            Witness backlog = raw.backlog(other, copies);
            raw.fill(input, 2, KIB, other);
            graphs.launch(raw.context(), graph, other);
            raw.download(output, seen, other);
            Backlog.giveHeadStart();
            boolean pending = backlog.isPending();
            raw.finish(other);
            expectFilled("A launch did not keep its place in the stream: its result", 2, bytes(seen));
            return pending;
        });
    }

    private void status() {
        StreamQueries queries = raw.ability(StreamQueries.class);
        long other = raw.stream();
        long cell = raw.allocate(KIB);
        expect(!queries.isPerThread(stream), "isPerThread is true of a stream from createStream.");
        CaptureStatus[] during = new CaptureStatus[2];
        long graph = capture(() -> {
            during[0] = queries.captureStatus(raw.context(), stream);
            during[1] = queries.captureStatus(raw.context(), other);
            raw.fill(cell, 7, KIB, stream);
        });
        expectEqual("captureStatus of a capturing stream", CaptureStatus.ACTIVE, during[0]);
        expectEqual("captureStatus of another stream meanwhile", CaptureStatus.NONE, during[1]);
        expectEqual(
                "captureStatus after the capture", CaptureStatus.NONE, queries.captureStatus(raw.context(), stream));
        launch(graph);
        expectFilled("The work of a capture that was asked about", 7, raw.read(cell, KIB, stream));
    }
}
