package dev.hotbay.device.internal;

import static dev.hotbay.device.internal.TestDevice.PATIENCE;
import static dev.hotbay.device.internal.TestDevice.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.CopyRange;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.internal.TestDevice.Sort;
import dev.hotbay.driver.host.internal.HostDriver;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The short cuts of a wait: a waiter that runs the host's work itself, and a stage's worker that polls. */
class WaiterTest {
    @Test
    void aWaiterNeitherOvertakesEarlierWorkNorLosesItsInterrupt() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                DeviceStream stream = test.device.newStream();
                Buffer buffer = test.device.allocateZeroed(8)) {
            Runnable resume = TestDevice.gate(stream);
            Completion held = stream.fill(buffer, (byte) 1);
            Thread.currentThread().interrupt();
            assertThatThrownBy(held::await).isInstanceOf(WaitInterruptedException.class);
            assertThat(Thread.interrupted()).isTrue();
            assertThat(buffer.toByteArray()).isEqualTo(bytes(8, 0));
            resume.run();

            for (int round = 0; round < 200; round++) {
                Thread.currentThread().interrupt();
                try {
                    stream.fill(buffer, (byte) 2).await();
                } catch (WaitInterruptedException expected) {
                    // A worker had it first.
                }
                assertThat(Thread.interrupted()).isTrue();
                stream.synchronize();
            }
        }
    }

    @Test
    void aStreamGoesOnAfterItsWaiterRanOutOfStack() throws Exception {
        try (DeviceRuntime runtime = new DeviceRuntime()) {
            runtime.addDriver(new HostDriver(), "1.0.0");
            Device device = runtime.devicesFor(1, "test").preferred();
            try (DeviceStream stream = device.newStream();
                    Buffer buffer = device.allocate(8)) {
                stream.fill(buffer, (byte) 0).await();
                for (int round = 0; round < 8; round++) {
                    Runnable request = () -> {
                        try {
                            recurse(stream, buffer);
                        } catch (StackOverflowError | HotbayException expected) {
                            // A server would answer with an error.
                        }
                    };
                    Thread thread = new Thread(null, request, "request", (160 + 4 * round) << 10);
                    thread.setDaemon(true);
                    thread.start();
                    assertThat(thread.join(PATIENCE)).isTrue();

                    stream.fill(buffer, (byte) round).await(PATIENCE);
                    assertThat(buffer.toByteArray()).isEqualTo(bytes(8, round));
                }
            }
        }
    }

    @Test
    void aGatherThatIsSplitOverCoresMovesExactlyItsRanges() {
        Random random = new Random(1);
        byte[] data = new byte[6 << 20];
        random.nextBytes(data);
        try (TestDevice test = new TestDevice(Sort.HOST);
                DeviceStream stream = test.device.newStream();
                Buffer source = test.device.upload(MemorySegment.ofArray(data));
                Buffer target = test.device.allocate(data.length)) {
            for (int longest : new int[] {100, 20_000, 3 << 20}) {
                byte[] expected = new byte[data.length];
                List<CopyRange> ranges = new ArrayList<>();
                for (int at = 0; at < data.length; at += random.nextInt(3)) {
                    int length = Math.min(random.nextInt(longest), data.length - at);
                    int from = random.nextInt(data.length - length);
                    ranges.add(new CopyRange(from, at, length));
                    System.arraycopy(data, from, expected, at, length);
                    at += length;
                }
                target.fill((byte) 0);
                stream.copy(source, target, ranges.reversed()).await();
                assertThat(Arrays.mismatch(target.toByteArray(), expected)).isEqualTo(-1);
            }
        }
    }

    @Test
    void stagesEndWithTheirWorkAndMayWaitForItsStream() throws Exception {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                Buffer buffer = test.device.allocate(8)) {
            Runnable resume = test.stall(stream);
            List<CompletableFuture<Void>> stages = IntStream.range(0, 20)
                    .mapToObj(value -> stream.fill(buffer, (byte) value).stage())
                    .map(stage -> stage.thenRun(stream::synchronize).toCompletableFuture())
                    .toList();
            assertThat(stages).noneMatch(CompletableFuture::isDone);
            resume.run();
            for (CompletableFuture<Void> stage : stages) {
                stage.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
            }
            assertThat(buffer.toByteArray()).isEqualTo(bytes(8, 19));
        }
    }

    @Test
    void aCallbacksInterruptDoesNotReachTheReleaseOfWhatItHeld() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                DeviceStream stream = test.device.newStream()) {
            AtomicBoolean interrupted = new AtomicBoolean(true);
            Leasable held =
                    () -> Lease.of(() -> interrupted.set(Thread.currentThread().isInterrupted()));
            stream.enqueueHost(List.of(held), () -> Thread.currentThread().interrupt())
                    .await();
            assertThat(interrupted).isFalse();
        }
    }

    @Test
    void anEventThatCannotBeQueriedDoesNotHoldUpEarlierWork() {
        AtomicLong newest = new AtomicLong();
        AtomicBoolean failing = new AtomicBoolean(true);
        FakeGpu gpu = new FakeGpu() {
            @Override
            public void recordEvent(long context, long event, long stream) {
                newest.set(event);
                super.recordEvent(context, event, stream);
            }

            @Override
            public boolean isEventDone(long context, long event) {
                boolean done = super.isEventDone(context, event);
                if (done && failing.get() && event == newest.get()) {
                    throw new HotbayException("The query failed.");
                }
                return done;
            }
        };
        try (TestDevice test = new TestDevice(gpu);
                DeviceStream stream = test.device.newStream()) {
            Runnable resume = test.stall(stream);
            try (Buffer buffer = test.device.allocate(8)) {
                stream.fill(buffer, (byte) 1);
            }
            Completion first = stream.mark();
            stream.mark();
            resume.run();
            try {
                TestDevice.eventually(
                        () -> first.isDone() && test.device.scope().usedBytes() == 0);
            } finally {
                failing.set(false);
            }
        }
    }

    private static void recurse(DeviceStream stream, Buffer buffer) {
        stream.fill(buffer, (byte) -1).await();
        recurse(stream, buffer);
    }
}
