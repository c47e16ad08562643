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
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceEvent;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;

/** Work runs later, in order, whichever thread queued it. */
final class StreamChecks {
    static final ThreadFactory PLATFORM = PlatformThreads.factory("hotbay-verify-step");
    private static final ThreadFactory VIRTUAL = Thread.ofVirtual().factory();

    private StreamChecks() {}

    static List<Check> all() {
        return List.of(
                Check.of("stream.copies-in-every-direction", StreamChecks::copiesInEveryDirection),
                Check.of("stream.waits-for-another", StreamChecks::waitsForAnother),
                Check.of("stream.time-out-lets-go-of-nothing", StreamChecks::timeOut),
                Check.of("stream.events-measure-time", StreamChecks::events),
                Check.of("stream.foreign-work-holds-its-memory", StreamChecks::foreignWork),
                Check.of("threads.each-step-on-another-platform-thread", trial -> acrossThreads(trial, PLATFORM)),
                Check.of("threads.each-step-on-another-virtual-thread", trial -> acrossThreads(trial, VIRTUAL)));
    }

    private static void copiesInEveryDirection(Trial trial) {
        DeviceStream stream = trial.stream();
        byte[] data = new byte[MIB + 13];
        new Random(1).nextBytes(data);
        Buffer up = trial.own(trial.device().allocatePinned(data.length));
        Buffer down = trial.own(trial.device().allocatePinned(data.length));
        Buffer first = trial.filled(data.length, 0);
        Buffer second = trial.filled(data.length, 0);
        up.write(data);
        stream.copy(up, first);
        stream.fill(trial.own(first.slice(3, 1001)), (byte) 9);
        stream.copy(first, second);
        stream.copy(second, down).await(PATIENCE);
        Arrays.fill(data, 3, 1004, (byte) 9);
        expectEqual("What came back", data, down.toByteArray());
    }

    private static void waitsForAnother(Trial trial) {
        DeviceStream producer = trial.stream();
        DeviceStream consumer = trial.stream();
        Buffer shared = trial.filled(KIB, 0);
        Buffer result = trial.filled(KIB, 0);
        Runnable resume = trial.stall(producer);
        consumer.waitFor(producer.fill(shared, (byte) 5));
        Completion copied = consumer.copy(shared, result);
        expectThrows("Waiting for the consumer", WaitTimeoutException.class, () -> copied.await(Duration.ofMillis(10)));
        resume.run();
        copied.await(PATIENCE);
        expectFilled("What the consumer read", 5, result);
    }

    private static void timeOut(Trial trial) throws InterruptedException {
        DeviceStream stream = trial.stream();
        Buffer buffer = trial.filled(KIB, 0);
        Runnable resume = trial.stall(stream);
        Completion filled = stream.fill(buffer, (byte) 1);
        buffer.close();
        expectThrows("A short wait", WaitTimeoutException.class, () -> filled.await(Duration.ofMillis(1)));
        expectEqual("Bytes held after the time-out", KIB, trial.device().scope().usedBytes());
        resume.run();
        Completion.of(filled.stage()).await(PATIENCE);
        expectSoon("Bytes held after the work", 0, trial.device().scope()::usedBytes);
    }

    private static void events(Trial trial) throws InterruptedException {
        DeviceStream stream = trial.stream();
        DeviceEvent start = trial.own(stream.record());
        start.await(PATIENCE);
        Thread.sleep(20);
        Duration elapsed = trial.own(stream.record()).elapsedSince(start);
        expect(elapsed.toMillis() >= 10, "Events 20 ms apart measured " + elapsed.toMillis() + " ms.");
    }

    private static void foreignWork(Trial trial) throws Exception {
        DeviceStream stream = trial.stream();
        var released = new AtomicInteger();
        var seen = new CompletableFuture<List<Object>>();
        Runnable resume = trial.stall(stream);
        try (Lease resource = Lease.of(released::incrementAndGet)) {
            Runnable enqueue = () -> stream.enqueueForeign(
                    List.<Leasable>of(resource::share),
                    handle -> seen.complete(List.of(handle, !PlatformThreads.isCurrent())));
            on(VIRTUAL, Executors.callable(enqueue));
        }
        expectEqual("Releases before the work", 0, released.get());
        resume.run();
        stream.synchronize();
        expectEqual(
                "The stream given, and whether on a virtual thread",
                List.of(stream.handle(), false),
                seen.getNow(List.of()));
        expectSoon("Releases after the work", 1, released::get);
    }

    private static void acrossThreads(Trial trial, ThreadFactory threads) throws Exception {
        DeviceStream stream = on(threads, trial::stream);
        Buffer source = on(threads, () -> trial.filled(MIB, 3));
        Buffer target = on(threads, () -> trial.own(trial.device().allocate(MIB)));
        Completion copied = on(threads, () -> stream.copy(source, target));
        on(threads, Executors.callable(() -> copied.await(PATIENCE)));
        on(threads, Executors.callable(() -> expectFilled("The copy", 3, target)));
        on(threads, Executors.callable(source::close));
    }

    /** Runs one step on a new thread, waits for it, and throws what it threw. */
    static <T> T on(ThreadFactory threads, Callable<T> step) {
        var task = new FutureTask<>(step);
        threads.newThread(task).start();
        try {
            return task.get();
        } catch (InterruptedException e) {
            task.cancel(true);
            Thread.currentThread().interrupt();
            throw new WaitInterruptedException("A step on another thread was interrupted.");
        } catch (ExecutionException e) {
            if (e.getCause() instanceof AssertionError failure) {
                throw failure;
            }
            throw new IllegalStateException("A step failed on another thread: " + e.getCause(), e.getCause());
        }
    }
}
