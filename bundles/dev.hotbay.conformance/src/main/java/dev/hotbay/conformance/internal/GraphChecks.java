package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectFilled;
import static dev.hotbay.conformance.internal.Expect.expectSoon;
import static dev.hotbay.conformance.internal.Expect.expectThrows;
import static dev.hotbay.conformance.internal.Trial.KIB;
import static dev.hotbay.conformance.internal.Trial.MIB;
import static dev.hotbay.conformance.internal.Trial.PATIENCE;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.pinned.PinnedPool;
import dev.hotbay.shared.concurrent.Backoff;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** A capture records, a graph replays, and nothing that happens meanwhile breaks either. */
final class GraphChecks {
    private GraphChecks() {}

    static List<Check> all() {
        return List.of(
                Check.of("graph.replays-what-was-captured", GraphChecks::replays),
                Check.of("graph.captures-foreign-work", GraphChecks::foreignWork),
                Check.of("graph.holds-its-memory-until-reset", GraphChecks::holdsItsMemory),
                Check.of("graph.abandoned-capture-frees-the-stream", GraphChecks::abandoned),
                Check.of("graph.failed-capture-frees-the-stream", GraphChecks::failed),
                Check.of("graph.refusal-does-not-harm-the-capture", GraphChecks::refusal),
                Check.of("graph.pending-release-does-not-break-a-capture", GraphChecks::pendingRelease),
                Check.alone("graph.other-threads-releases-do-not-break-a-capture", GraphChecks::otherThreadReleases),
                Check.alone("graph.garbage-collection-does-not-break-a-capture", GraphChecks::garbageCollection));
    }

    private static void replays(Trial trial) {
        DeviceStream stream = trial.stream();
        Buffer source = trial.filled(KIB, 1);
        Buffer target = trial.filled(KIB, 0);
        Capture capture = trial.own(stream.beginCapture());
        stream.copy(source, target);
        stream.fill(source, (byte) 9);
        Graph graph = trial.own(capture.end());
        stream.synchronize();
        expectFilled("The target before any replay", 0, target);
        graph.replay(stream).await(PATIENCE);
        expectFilled("The target after one replay", 1, target);
        graph.replay(trial.stream()).await(PATIENCE);
        expectFilled("The target after a replay on another stream", 9, target);
        graph.reset();
        expect(!graph.isValid(), "A graph is valid after its reset.");
        expectThrows("A replay after the reset", IllegalStateException.class, () -> graph.replay(stream));
    }

    /** The driver, called directly, stands for the other library: Hotbay sees nothing of what it queues. */
    private static void foreignWork(Trial trial) throws InterruptedException {
        RawDevice library = trial.raw();
        DeviceStream stream = trial.stream();
        boolean byVendor = stream.handle() != 0
                && library.driver().ability(Graphs.class).isPresent()
                && library.traits().capturesForeignWork();
        trial.route(byVendor ? trial.device().kind() + " graphs" : "software graphs");
        Buffer source = trial.filled(KIB, 0xFF);
        Buffer target = trial.filled(KIB, 0);
        long from = source.address();
        long to = target.address();
        var calls = new AtomicInteger();
        var released = new AtomicInteger();
        Capture capture = trial.own(stream.beginCapture());
        try (Lease resource = Lease.of(released::incrementAndGet)) {
            stream.enqueueForeign(List.<Leasable>of(resource::share, source, target), handle -> {
                calls.incrementAndGet();
                library.copy(from, to, KIB, handle);
            });
        }
        Graph graph = trial.own(capture.end());
        stream.synchronize();
        expectFilled("The target of foreign work that was only captured", 0, target);
        for (int replay = 1; replay <= 3; replay++) {
            source.fill((byte) replay);
            graph.replay(stream).await(PATIENCE);
            expectFilled("The target of foreign work after replay " + replay, replay, target);
        }
        // A vendor replays what the callback queued; in a software graph the callback is the work.
        expectEqual("Calls of the callback", byVendor ? 1 : 3, calls.get());
        expectEqual("Releases while the graph lives", 0, released.get());
        graph.reset();
        expectSoon("Releases after the reset", 1, released::get);
    }

    private static void holdsItsMemory(Trial trial) throws InterruptedException {
        DeviceStream stream = trial.stream();
        Buffer source = trial.filled(KIB, 7);
        Buffer target = trial.filled(KIB, 0);
        Capture capture = trial.own(stream.beginCapture());
        try (Buffer scratch = stream.allocate(KIB)) {
            stream.copy(source, scratch);
            stream.copy(scratch, target);
        }
        Graph graph = trial.own(capture.end());
        source.close();
        Buffer bystander = trial.filled(KIB, 0xFF);
        Runnable resume = trial.stall(stream);
        Completion replayed = graph.replay(stream);
        graph.reset();
        Buffer latecomer = trial.filled(KIB, 0xFF);
        resume.run();
        replayed.await(PATIENCE);
        expectFilled("The replay's result", 7, target);
        expectFilled("A buffer made before the replay", 0xFF, bystander);
        expectFilled("A buffer made after the reset", 0xFF, latecomer);
        expectSoon(
                "Bytes held by the three open buffers", 3 * KIB, trial.device().scope()::usedBytes);
    }

    private static void abandoned(Trial trial) {
        DeviceStream stream = trial.stream();
        Buffer buffer = trial.filled(KIB, 0);
        try (Capture _ = stream.beginCapture()) {
            stream.fill(buffer, (byte) 1);
        }
        stream.synchronize();
        expectFilled("The target of abandoned work", 0, buffer);
        expectUsable(trial, stream);
    }

    private static void failed(Trial trial) {
        DeviceStream stream = trial.stream();
        // A vendor's callback fails in the capture; a software stream's does not run before the replay.
        expectThrows("A capture of work that fails", RuntimeException.class, () -> {
            try (Capture capture = stream.beginCapture()) {
                stream.enqueueForeign(List.of(), _ -> {
                    throw new IllegalStateException("Failing on purpose");
                });
                trial.own(capture.end()).replay(trial.stream()).await(PATIENCE);
            }
        });
        expectUsable(trial, stream);
    }

    private static void expectUsable(Trial trial, DeviceStream stream) {
        expect(!stream.isCapturing(), "The stream is still capturing.");
        Buffer buffer = trial.filled(KIB, 0);
        stream.fill(buffer, (byte) 2).await(PATIENCE);
        expectFilled("Ordinary work afterwards", 2, buffer);
        expectCaptureSurvives(trial, stream, () -> {});
    }

    private static void refusal(Trial trial) {
        DeviceStream stream = trial.stream();
        expectCaptureSurvives(trial, stream, () -> {
            expectThrows(
                    "Java work in a capture", RuntimeException.class, () -> stream.enqueueHost(List.of(), () -> {}));
            expectThrows("A wait in a capture", RuntimeException.class, stream::synchronize);
            expectThrows("A second capture", RuntimeException.class, () -> trial.own(stream.beginCapture()));
        });
    }

    private static void pendingRelease(Trial trial) {
        DeviceStream stream = trial.stream();
        DeviceStream busy = trial.stream();
        Runnable resume = trial.stall(busy);
        try (Buffer pinned = trial.device().allocatePinned(KIB);
                Buffer memory = busy.allocate(KIB)) {
            busy.copy(pinned, memory);
        }
        expectCaptureSurvives(trial, stream, () -> {
            trial.own(trial.device().allocatePinned(KIB));
            trial.own(stream.allocate(KIB));
            resume.run();
            busy.synchronize();
            trial.own(trial.device().allocatePinned(KIB));
            trial.own(stream.allocate(KIB));
        });
    }

    private static void otherThreadReleases(Trial trial) {
        Device device = trial.device();
        PinnedPool pool = trial.pool();
        DeviceStream doomed = trial.stream();
        Buffer memory = trial.filled(MIB, 0);
        Buffer pinned = trial.own(pool.acquire(MIB));
        Capture capture = trial.own(doomed.beginCapture());
        doomed.copy(pinned, memory);
        Graph graph = trial.own(capture.end());
        expectCaptureSurvives(trial, trial.stream(), () -> {
            var released = CompletableFuture.runAsync(
                    () -> {
                        graph.reset();
                        doomed.close();
                        memory.close();
                        pinned.close();
                        device.cache().emptyCache();
                        pool.emptyCache();
                    },
                    task -> PlatformThreads.start("hotbay-verify-step", task));
            Completion.of(released).await(PATIENCE);
        });
    }

    private static void garbageCollection(Trial trial) {
        Scope careless = trial.tenant("drops-a-buffer-on-purpose");
        expectCaptureSurvives(trial, trial.stream(), () -> {
            trial.device().in(careless).allocate(MIB);
            Backoff.SLEEPING.until(
                    () -> {
                        System.gc();
                        return careless.usedBytes() == 0;
                    },
                    PATIENCE);
            expectEqual("Bytes of a buffer that was dropped unclosed", 0, careless.usedBytes());
            trial.device().cache().emptyCache();
        });
    }

    /** Captures two steps with a disturbance between them, and sees that both replay. */
    private static void expectCaptureSurvives(Trial trial, DeviceStream stream, Runnable disturbance) {
        Buffer first = trial.filled(KIB, 0);
        Buffer second = trial.filled(KIB, 0);
        Capture capture = trial.own(stream.beginCapture());
        stream.fill(first, (byte) 6);
        disturbance.run();
        stream.copy(first, second);
        trial.own(capture.end()).replay(stream).await(PATIENCE);
        expectFilled("The replay's result", 6, second);
    }
}
