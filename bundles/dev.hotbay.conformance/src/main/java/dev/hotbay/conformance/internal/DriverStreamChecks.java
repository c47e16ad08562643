package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectFilled;
import static dev.hotbay.conformance.internal.RawDevice.bytes;
import static dev.hotbay.conformance.internal.RawDevice.expectShortly;
import static dev.hotbay.conformance.internal.StreamChecks.PLATFORM;
import static dev.hotbay.conformance.internal.StreamChecks.on;
import static dev.hotbay.conformance.internal.Trial.KIB;

import dev.hotbay.device.spi.BlockingWaits;
import dev.hotbay.device.spi.Streams;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.BooleanSupplier;

/** What {@link Streams} owes, seen while a {@link Backlog} is pending and judged by a {@link Witness}. */
final class DriverStreamChecks {
    private final RawDevice raw;
    private final Streams streams;
    private final long context;
    private final long stream;

    private DriverStreamChecks(Trial trial) {
        raw = trial.raw();
        streams = raw.ability(Streams.class);
        context = raw.context();
        stream = raw.stream();
    }

    static List<Check> all() {
        return List.of(
                Check.alone("driver.stream-runs-in-order", trial -> new DriverStreamChecks(trial).order()),
                Check.alone("driver.stream-is-busy-until-its-work-ends", trial -> new DriverStreamChecks(trial).idle()),
                Check.alone("driver.event-is-done-after-its-work", trial -> new DriverStreamChecks(trial).events()),
                Check.alone("driver.stream-waits-for-an-event", trial -> new DriverStreamChecks(trial).waits()),
                Check.alone(
                        "driver.stream-waits-for-another-devices-event",
                        trial -> new DriverStreamChecks(trial).waitsAcrossDevices(trial)),
                Check.alone("driver.stream-calls-do-not-block", trial -> new DriverStreamChecks(trial).neverBlocks()),
                Check.alone("driver.events-time-the-device", trial -> new DriverStreamChecks(trial).timing()),
                Check.alone(
                        "driver.blocking-wait-ends-after-the-event", trial -> new DriverStreamChecks(trial).sleeps()),
                Check.alone(
                        "driver.synchronizer-waits-for-every-stream",
                        trial -> new DriverStreamChecks(trial).synchronizes()));
    }

    /** Each kind of work follows the backlog, and each download must see just the step before it. */
    private void order() {
        long cell = raw.allocate(KIB);
        long spare = raw.allocate(KIB);
        MemorySegment twos = raw.pinned(KIB).fill((byte) 2);
        List<MemorySegment> seen = List.of(raw.pinned(KIB), raw.pinned(KIB), raw.pinned(KIB), raw.pinned(KIB));
        Backlog.lengthen(copies -> {
            raw.fill(cell, 9, KIB, stream);
            raw.fill(spare, 3, KIB, stream);
            raw.finish(stream);
            Witness backlog = raw.backlog(stream, copies);
            raw.download(cell, seen.get(0), stream);
            raw.fill(cell, 1, KIB, stream);
            raw.download(cell, seen.get(1), stream);
            raw.upload(twos, cell, stream);
            raw.download(cell, seen.get(2), stream);
            raw.copy(spare, cell, KIB, stream);
            raw.download(cell, seen.get(3), stream);
            boolean pending = backlog.isPending();
            raw.finish(stream);
            expectFilled("Work ran out of order: a download before all writes", 9, bytes(seen.get(0)));
            expectFilled("Work ran out of order: a download after a fill", 1, bytes(seen.get(1)));
            expectFilled("Work ran out of order: a download after an upload", 2, bytes(seen.get(2)));
            expectFilled("Work ran out of order: a download after a copy", 3, bytes(seen.get(3)));
            return pending;
        });
    }

    private void idle() {
        Backlog.lengthen(copies -> expectTrueOnlyAfter(
                raw.backlog(stream, copies), "isStreamIdle", () -> streams.isStreamIdle(context, stream)));
    }

    /** The same two events serve every round, on two streams in turn, so an answer from an earlier record shows. */
    private void events() {
        long[] queues = {stream, raw.stream()};
        for (boolean timed : new boolean[] {false, true}) {
            long event = raw.event(timed);
            int[] round = {0};
            Backlog.lengthen(copies -> {
                long queue = queues[round[0]++ % queues.length];
                Witness backlog = raw.backlog(queue, copies);
                streams.recordEvent(context, event, queue);
                String query = round[0] == 1 ? "isEventDone" : "isEventDone of an event that was recorded again";
                return expectTrueOnlyAfter(backlog, query, () -> streams.isEventDone(context, event));
            });
        }
    }

    /** {@return whether the query was ever made while the work was pending} */
    private static boolean expectTrueOnlyAfter(Witness work, String name, BooleanSupplier query) {
        boolean[] askedInTime = {false};
        work.await(() -> {
            boolean answer = query.getAsBoolean();
            // Looking after the answer makes this sound: what is pending now was pending then.
            if (work.isPending()) {
                expect(!answer, name + " is true while copies before it are still pending.");
                askedInTime[0] = true;
            }
        });
        expectShortly(query, name + " stays false after the work has ended.");
        return askedInTime[0];
    }

    private void waits() {
        expectWaits(raw);
    }

    private void waitsAcrossDevices(Trial trial) {
        if (!raw.traits().eventsSpanDevices()) {
            throw new Trial.Skipped("The driver does not say that its events span devices.");
        }
        expectWaits(DriverAbilityChecks.peer(trial));
    }

    /** A bystander that does not wait must overtake the backlog, or a consumer that did not wait would go unseen. */
    private void expectWaits(RawDevice other) {
        long consumer = other.stream();
        long bystander = other.stream();
        long event = raw.event(false);
        Backlog.lengthen(copies -> {
            Witness produced = raw.backlog(stream, copies);
            streams.recordEvent(context, event, stream);
            Witness overtook = other.witness(bystander);
            streams.waitForEvent(other.context(), consumer, event);
            Witness consumed = other.witness(consumer);
            overtook.await();
            Backlog.giveHeadStart();
            boolean pending = produced.isPending();
            produced.await(() -> expect(
                    consumed.isPending() || produced.hasArrived(),
                    "waitForEvent did not wait: later work ran while the event's copies were still pending."));
            raw.finish(stream);
            other.finish(consumer);
            return pending;
        });
    }

    private void neverBlocks() {
        long event = raw.event(false);
        long other = raw.stream();
        expectNoWait("recordEvent", () -> streams.recordEvent(context, event, stream));
        expectNoWait("isStreamIdle", () -> streams.isStreamIdle(context, stream));
        expectNoWait("isEventDone", () -> {
            streams.recordEvent(context, event, stream);
            streams.isEventDone(context, event);
        });
        expectNoWait("waitForEvent", () -> {
            streams.recordEvent(context, event, stream);
            streams.waitForEvent(context, other, event);
        });
    }

    private void expectNoWait(String name, Runnable call) {
        boolean[] pendingBefore = {false};
        Backlog.Attempt attempt = copies -> {
            Witness backlog = raw.backlog(stream, copies);
            pendingBefore[0] = backlog.isPending();
            call.run();
            boolean pendingAfter = backlog.isPending();
            raw.finish(stream);
            return pendingAfter;
        };
        if (!Backlog.tryLengthening(attempt)) {
            expect(!pendingBefore[0], name + " blocks until the stream's work has ended, however long that takes.");
            throw Backlog.neverPending();
        }
    }

    /** The host's clock bounds the device's on both sides, however late this thread runs. */
    private void timing() {
        long start = raw.event(true);
        long end = raw.event(true);
        Backlog.lengthen(copies -> {
            long beforeStart = System.nanoTime();
            streams.recordEvent(context, start, stream);
            expectShortly(() -> streams.isEventDone(context, start), "isEventDone stays false on an idle stream.");
            long afterStart = System.nanoTime();
            Witness backlog = raw.backlog(stream, copies);
            streams.recordEvent(context, end, stream);
            long recorded = System.nanoTime();
            long[] lastPending = {afterStart};
            backlog.await(() -> {
                long now = System.nanoTime();
                lastPending[0] = backlog.isPending() ? now : lastPending[0];
            });
            expectShortly(() -> streams.isEventDone(context, end), "isEventDone stays false after the work has ended.");
            long most = System.nanoTime() - beforeStart;
            long least = lastPending[0] - afterStart;
            long elapsed = streams.elapsedNanos(context, start, end);
            expect(
                    elapsed >= least / 2 && elapsed <= 2 * most,
                    "elapsedNanos gives %s for work that took from %s to %s ns.".formatted(elapsed, least, most));
            // Else the time of the call to recordEvent would pass for the time at which the stream got there.
            return least / 2 > recorded - beforeStart;
        });
    }

    private void sleeps() {
        BlockingWaits waits = raw.ability(BlockingWaits.class);
        long event = raw.event(false);
        Backlog.lengthen(copies -> {
            Witness backlog = raw.backlog(stream, copies);
            streams.recordEvent(context, event, stream);
            boolean pending = backlog.isPending();
            waits.awaitEvent(context, event);
            expect(backlog.hasArrived(), "awaitEvent returned while the event's copies were still pending.");
            return pending;
        });
    }

    /** One synchroniser serves every round, from a new thread each time, with the work on each stream in turn. */
    private void synchronizes() {
        Runnable synchronizer = raw.driver().synchronizer(context);
        long other = raw.stream();
        for (long[] busyAndLast : new long[][] {{stream, other}, {other, stream}}) {
            Backlog.lengthen(copies -> {
                Witness backlog = raw.backlog(busyAndLast[0], copies);
                Witness last = raw.witness(busyAndLast[1]);
                return on(PLATFORM, () -> {
                    boolean pending = backlog.isPending();
                    synchronizer.run();
                    expect(
                            backlog.hasArrived() && last.hasArrived(),
                            "The synchronizer returned while copies were still pending on one of two streams.");
                    return pending;
                });
            });
        }
    }
}
