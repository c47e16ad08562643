package dev.hotbay.itests.verify;

import static dev.hotbay.itests.verify.KitFixture.DEVICE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.Hotbay;
import dev.hotbay.conformance.Conformance.Evidence;
import dev.hotbay.conformance.Conformance.Outcome;
import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.Owned;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Tests of the kit itself: each driver here has one fault, and must fail a check that names it. */
class BrokenDriversTest {
    private static Hotbay hotbay;

    private final List<Owned> leaks = new CopyOnWriteArrayList<>();

    @BeforeAll
    static void start() {
        hotbay = Hotbay.start();
    }

    @AfterAll
    static void stop() {
        hotbay.close();
    }

    @AfterEach
    void freeTheLeaks() {
        leaks.forEach(block -> block.release().run());
    }

    private Owned leaked(Owned block) {
        return new Owned(block.handle(), () -> leaks.add(block));
    }

    private static void fails(String check, String cause, Driver driver) {
        Evidence evidence = KitFixture.with(hotbay, driver, kit -> kit.runCheck(DEVICE, check));

        assertThat(evidence.result().outcome()).as("%s", evidence).isEqualTo(Outcome.FAILED);
        assertThat(evidence.result().detail()).contains(cause, "Route: ");
        assertThat(evidence.stackTrace()).contains("dev.hotbay.conformance.internal");
    }

    @Test
    void aWaitThatDoesNothing() {
        fails("driver.stream-waits-for-an-event", "waitForEvent did not wait", new FakeDriver() {
            @Override
            public void waitForEvent(long context, long stream, long event) {}
        });
    }

    @Test
    void aWaitThatDoesNothingShowsThroughTheCoreToo() {
        fails("pending.stream-waits-for-another", "A stream ran ahead of the pending copies", new FakeDriver() {
            @Override
            public void waitForEvent(long context, long stream, long event) {}
        });
    }

    @Test
    void aWaitOnTheHost() {
        fails("driver.stream-calls-do-not-block", "waitForEvent blocks", new FakeDriver() {
            @Override
            public void waitForEvent(long context, long stream, long event) {
                events.get(event).join();
            }
        });
    }

    @Test
    void aSynchronizerThatDoesNothing() {
        fails("driver.synchronizer-waits-for-every-stream", "The synchronizer returned while", new FakeDriver() {
            @Override
            public Runnable synchronizer(long context) {
                return () -> {};
            }
        });
    }

    @Test
    void aSynchronizerThatKnowsOnlyEarlierStreams() {
        fails("driver.synchronizer-waits-for-every-stream", "The synchronizer returned while", new FakeDriver() {
            @Override
            public Runnable synchronizer(long context) {
                List<Queue> known = List.copyOf(queues.values());
                return () -> known.forEach(queue -> queue.last().join());
            }
        });
    }

    @Test
    void aStreamThatIsAlwaysIdle() {
        fails("driver.stream-is-busy-until-its-work-ends", "isStreamIdle is true while", new FakeDriver() {
            @Override
            public boolean isStreamIdle(long context, long stream) {
                return true;
            }
        });
    }

    @Test
    void aStreamThatIsNeverIdle() {
        fails("driver.stream-is-busy-until-its-work-ends", "isStreamIdle stays false", new FakeDriver() {
            @Override
            public boolean isStreamIdle(long context, long stream) {
                return false;
            }
        });
    }

    @Test
    void anEventThatIsAlwaysDone() {
        fails("driver.event-is-done-after-its-work", "isEventDone is true while", new FakeDriver() {
            @Override
            public boolean isEventDone(long context, long event) {
                return true;
            }
        });
    }

    @Test
    void anEventThatRecordsOnlyOnce() {
        fails("driver.event-is-done-after-its-work", "recorded again is true while", new FakeDriver() {
            @Override
            public void recordEvent(long context, long event, long stream) {
                if (events.get(event).getNow(1L) == 0) {
                    super.recordEvent(context, event, stream);
                }
            }
        });
    }

    @Test
    void timesInMicroseconds() {
        fails("driver.events-time-the-device", "elapsedNanos gives", new FakeDriver() {
            @Override
            public long elapsedNanos(long context, long start, long end) {
                return super.elapsedNanos(context, start, end) / 1000;
            }
        });
    }

    @Test
    void timesByTheCallToRecord() {
        fails("driver.events-time-the-device", "elapsedNanos gives", new FakeDriver() {
            @Override
            public void recordEvent(long context, long event, long stream) {
                long now = System.nanoTime();
                events.put(event, queues.get(stream).run(() -> {}).thenApply(_ -> now));
            }
        });
    }

    @Test
    void aFillThatJumpsTheQueue() {
        fails("driver.stream-runs-in-order", "Work ran out of order", new FakeDriver() {
            @Override
            public void fill(long context, long target, byte value, long bytes, long stream) {
                super.fill(context, target, value, bytes, 0);
            }
        });
    }

    @Test
    void aCopyThatJumpsTheQueue() {
        fails("driver.stream-runs-in-order", "Work ran out of order", new FakeDriver() {
            @Override
            public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
                super.copy(context, kind, source, target, bytes, kind == CopyKind.DEVICE_TO_DEVICE ? 0 : stream);
            }
        });
    }

    @Test
    void aCopyThatEndsEarly() {
        fails(
                "driver.copies-exactly-the-range",
                "A copy of 519 bytes to the device and back first differs at index 518",
                new FakeDriver() {
                    @Override
                    public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
                        super.copy(context, kind, source, target, bytes - 1, stream);
                    }
                });
    }

    @Test
    void aCopyThatStopsAtItsStagingBuffersSize() {
        fails("driver.copies-exactly-the-range", "and back first differs at index 4194304", new FakeDriver() {
            @Override
            public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
                super.copy(context, kind, source, target, Math.min(bytes, 4 << 20), stream);
            }
        });
    }

    @Test
    void aCopyThatDropsItsLastPartialPage() {
        fails("driver.copies-exactly-the-range", "copies end early or are lost", new FakeDriver() {
            @Override
            public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
                super.copy(context, kind, source, target, bytes & -4096, stream);
            }
        });
    }

    @Test
    void aCopyOfWholeWords() {
        fails("driver.copies-exactly-the-range", "A copy within the device of 1 bytes", new FakeDriver() {
            @Override
            public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
                long rounded = kind == CopyKind.DEVICE_TO_DEVICE ? (bytes + 3) & -4 : bytes;
                super.copy(context, kind, source, target, rounded, stream);
            }
        });
    }

    @Test
    void aFillThatEndsEarly() {
        fails(
                "driver.fills-exactly-the-range",
                "A fill of 1 bytes at offset 259 first differs at index 259",
                new FakeDriver() {
                    @Override
                    public void fill(long context, long target, byte value, long bytes, long stream) {
                        super.fill(context, target, value, bytes & -4, stream);
                    }
                });
    }

    @Test
    void aFillThatCountsWords() {
        fails(
                "driver.fills-exactly-the-range",
                "A fill of 1 bytes at offset 259 first differs at index 260",
                new FakeDriver() {
                    @Override
                    public void fill(long context, long target, byte value, long bytes, long stream) {
                        super.fill(context, target, value, 4 * bytes, stream);
                    }
                });
    }

    @Test
    void aFillThatOnlyClears() {
        fails("driver.fills-exactly-the-range", "expected 0xA7, found 0x00", new FakeDriver() {
            @Override
            public void fill(long context, long target, byte value, long bytes, long stream) {
                super.fill(context, target, (byte) 0, bytes, stream);
            }
        });
    }

    @Test
    void deviceMemoryThatIsNeverFreed() {
        fails("driver.frees-device-memory", "Memory from allocate is never freed", new FakeDriver() {
            @Override
            public Owned allocate(long context, long bytes) {
                return leaked(super.allocate(context, bytes));
            }
        });
    }

    @Test
    void pinnedMemoryThatIsNeverFreed() {
        fails("driver.frees-pinned-memory", "Memory from allocatePinned is never freed", new FakeDriver() {
            @Override
            public Owned allocatePinned(long context, long bytes) {
                return leaked(super.allocatePinned(context, bytes));
            }
        });
    }

    @Test
    void misalignedDeviceMemory() {
        fails("driver.allocations-are-aligned-and-apart", "which is not aligned to 256 bytes", new FakeDriver() {
            @Override
            public Owned allocate(long context, long bytes) {
                Owned block = super.allocate(context, bytes + 64);
                return new Owned(block.handle() + 64, block.release());
            }
        });
    }

    @Test
    void misalignedPinnedMemory() {
        fails("driver.allocations-are-aligned-and-apart", "allocatePinned of 1 bytes gave", new FakeDriver() {
            @Override
            public Owned allocatePinned(long context, long bytes) {
                Owned block = super.allocatePinned(context, bytes + 16);
                return new Owned(block.handle() + 16, block.release());
            }
        });
    }

    @Test
    void overlappingAllocations() {
        fails("driver.allocations-are-aligned-and-apart", "which overlaps a live block", new FakeDriver() {
            private final AtomicLong next = new AtomicLong(1L << 40);

            @Override
            public Owned allocate(long context, long bytes) {
                // Carves by a size that is rounded down.
                return new Owned(next.getAndAdd(Math.max(256, bytes & -256)), () -> {});
            }
        });
    }

    @Test
    void exhaustionAsALostDevice() {
        fails(
                "driver.exhaustion-is-an-ordinary-error",
                "expected MemoryExhaustedException, found dev.hotbay.core.DeviceLostException",
                new FakeDriver() {
                    @Override
                    public Owned allocate(long context, long bytes) {
                        if (bytes > CAPACITY) {
                            throw new DeviceLostException("Out of memory.");
                        }
                        return super.allocate(context, bytes);
                    }
                });
    }

    @Test
    void moreFreeMemoryThanThereIs() {
        fails("driver.describes-its-devices", "freeMemory gives", new FakeDriver() {
            @Override
            public long freeMemory(long context) {
                return 2 * CAPACITY;
            }
        });
    }

    @Test
    void aContextThatSwallowsFailures() {
        fails("driver.runs-a-call-in-its-context", "A call that throws in withContext", new FakeDriver() {
            @Override
            public void withContext(long context, Runnable call) {
                new FutureTask<>(call, null).run();
            }
        });
    }

    @Test
    void aContextWithoutAReferenceCount() {
        fails(
                "driver.context-outlives-one-reference",
                "Releasing one reference to a context broke the others",
                new FakeDriver() {
                    private volatile boolean destroyed;

                    @Override
                    public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
                        if (destroyed) {
                            throw new HotbayException("Invalid context.");
                        }
                        super.copy(context, kind, source, target, bytes, stream);
                    }

                    @Override
                    public Owned openContext(int ordinal) {
                        return new Owned(ordinal + 1, () -> destroyed = true);
                    }
                });
    }

    @Test
    void aContextThatIsCurrentOnOneThread() {
        fails("driver.any-thread-may-call", "No current context", new FakeDriver() {
            private volatile Thread opener;

            @Override
            public Owned openContext(int ordinal) {
                opener = Thread.currentThread();
                return super.openContext(ordinal);
            }

            @Override
            public void fill(long context, long target, byte value, long bytes, long stream) {
                if (!Thread.currentThread().equals(opener)) {
                    throw new HotbayException("No current context.");
                }
                super.fill(context, target, value, bytes, stream);
            }
        });
    }

    @Test
    void aRegistrationThatIsNeverUndone() {
        fails("driver.registers-and-unregisters-host-memory", "A released range is still registered", new FakeDriver() {
            @Override
            public Owned register(long context, long address, long bytes) {
                return new Owned(super.register(context, address, bytes).handle(), () -> {});
            }
        });
    }

    @Test
    void aPeerCopyTheWrongWayRound() {
        fails(
                "driver.copies-between-devices",
                "copyBetween to the other device first differs at index 3",
                new FakeDriver() {
                    @Override
                    public void copyBetween(
                            long context,
                            long sourceContext,
                            long source,
                            long targetContext,
                            long target,
                            long bytes,
                            long stream) {
                        enqueue(stream, () -> move(target, source, bytes));
                    }
                });
    }

    @Test
    void anOddGranularity() {
        fails("driver.commits-reserved-address-space", "is no power of two", new FakeDriver() {
            @Override
            public long granularity(long context) {
                return 3 << 20;
            }
        });
    }

    @Test
    void aGraphThatDropsItsFirstNode() {
        fails(
                "driver.graph-runs-every-node-at-each-launch",
                "Launch 1 of a graph missed node 1, an upload",
                new FakeDriver() {
                    @Override
                    public Owned endCapture(long context, long stream) {
                        Owned graph = super.endCapture(context, stream);
                        graphs.get(graph.handle()).stream().findFirst().ifPresent(graphs.get(graph.handle())::remove);
                        return graph;
                    }
                });
    }

    @Test
    void aGraphThatDropsItsFills() {
        fails(
                "driver.graph-runs-every-node-at-each-launch",
                "Launch 1 of a graph missed node 2, a fill",
                new FakeDriver() {
                    @Override
                    public void fill(long context, long target, byte value, long bytes, long stream) {
                        if (!queues.get(stream).isCapturing()) {
                            super.fill(context, target, value, bytes, stream);
                        }
                    }
                });
    }

    @Test
    void aGraphThatRunsAtCapture() {
        fails("driver.graph-runs-every-node-at-each-launch", "Captured work ran before any launch", new FakeDriver() {
            @Override
            public Owned endCapture(long context, long stream) {
                Owned graph = super.endCapture(context, stream);
                launch(context, graph.handle(), stream);
                return graph;
            }
        });
    }

    @Test
    void aGraphThatRunsOnce() {
        fails("driver.graph-runs-every-node-at-each-launch", "Launch 2 of a graph missed node 1", new FakeDriver() {
            @Override
            public void launch(long context, long graph, long stream) {
                super.launch(context, graph, stream);
                graphs.get(graph).clear();
            }
        });
    }

    @Test
    void aGraphThatRunsBackwards() {
        fails("driver.graph-keeps-the-order-of-its-nodes", "A graph's nodes ran out of order", new FakeDriver() {
            @Override
            public void launch(long context, long graph, long stream) {
                graphs.get(graph).reversed().forEach(node -> enqueue(stream, node));
            }
        });
    }

    @Test
    void aLaunchThatIgnoresItsStream() {
        fails(
                "driver.graph-launches-in-stream-order",
                "A launch did not keep its place in the stream",
                new FakeDriver() {
                    @Override
                    public void launch(long context, long graph, long stream) {
                        super.launch(context, graph, 0);
                    }
                });
    }

    @Test
    void rowsWithOnePitch() {
        fails("driver.copies-rows", "The target after copyRows HOST_TO_DEVICE first differs", new FullDriver() {
            @Override
            public boolean copyRows(
                    long context,
                    CopyKind kind,
                    long source,
                    long sourcePitch,
                    long target,
                    long targetPitch,
                    long width,
                    long rows,
                    long stream) {
                return super.copyRows(context, kind, source, sourcePitch, target, sourcePitch, width, rows, stream);
            }
        });
    }

    @Test
    void rowsThatAreDeclinedAndCopied() {
        fails("driver.copies-rows", "The target after copyRows declined", new FullDriver() {
            @Override
            public boolean copyRows(
                    long context,
                    CopyKind kind,
                    long source,
                    long sourcePitch,
                    long target,
                    long targetPitch,
                    long width,
                    long rows,
                    long stream) {
                return !super.copyRows(context, kind, source, sourcePitch, target, targetPitch, width, rows, stream);
            }
        });
    }

    @Test
    void aFillOfTheGapsToo() {
        fails("driver.fills-rows", "The target after fillRows first differs at index 40", new FullDriver() {
            @Override
            public boolean fillRows(
                    long context, long target, long pitch, byte value, long width, long rows, long stream) {
                return super.fillRows(context, target, pitch, value, pitch, rows, stream);
            }
        });
    }

    @Test
    void aBatchWithoutItsLastCopy() {
        fails("driver.copies-a-batch", "The target after copyBatch HOST_TO_DEVICE first differs", new FullDriver() {
            @Override
            public boolean copyBatch(
                    long context, CopyKind kind, long[] sources, long[] targets, long[] sizes, long stream) {
                return super.copyBatch(context, kind, sources, targets, Arrays.copyOf(sizes, sizes.length - 1), stream);
            }
        });
    }

    @Test
    void aBlockingWaitThatDoesNothing() {
        fails("driver.blocking-wait-ends-after-the-event", "awaitEvent returned while", new FullDriver() {
            @Override
            public void awaitEvent(long context, long event) {}
        });
    }

    @Test
    void aStreamThatNeverCaptures() {
        fails("driver.tells-when-a-stream-captures", "expected ACTIVE, found NONE", new FullDriver() {
            @Override
            public CaptureStatus captureStatus(long context, long stream) {
                return CaptureStatus.NONE;
            }
        });
    }

    @Test
    void anImportThatCopies() {
        fails("driver.imports-the-memory-that-it-exported", "An import, after a write", new FullDriver() {
            @Override
            public Mapping importReadOnly(long context, int descriptor, long bytes) {
                Mapping real = super.importReadOnly(context, descriptor, bytes);
                Mapping copy = createExportable(context, bytes);
                move(real.memory().handle(), copy.memory().handle(), bytes);
                real.memory().release().run();
                return copy;
            }
        });
    }

    @Test
    void anImportThatKeepsTheCallersDescriptor() {
        fails("driver.imports-the-memory-that-it-exported", "a descriptor of its own", new FullDriver() {
            @Override
            public Mapping importReadOnly(long context, int descriptor, long bytes) {
                return new Mapping(
                        super.importReadOnly(context, descriptor, bytes).memory(), bytes, descriptor);
            }
        });
    }

    @Test
    void anImportThatTrustsTheLength() {
        fails("driver.guards-exported-memory", "An import of twice its length", new FullDriver() {
            @Override
            public Mapping importReadOnly(long context, int descriptor, long bytes) {
                return Pages.mapFile(Pages.duplicate(descriptor), bytes, false);
            }
        });
    }

    @Test
    void exportedMemoryThatAPeerCanShrink() {
        fails("driver.guards-exported-memory", "can cut it short", new FullDriver() {
            @Override
            public Mapping createExportable(long context, long bytes) {
                return Pages.mapFile(Pages.newUnsealedFile(bytes), bytes, true);
            }
        });
    }

    @Test
    void anImportOfOtherMemoryShowsThroughTheCoreToo() {
        fails("sharing.attached-memory-outlives-its-maker", "Shared memory first differs", new FullDriver() {
            @Override
            public Mapping importReadOnly(long context, int descriptor, long bytes) {
                return createExportable(context, bytes);
            }
        });
    }
}
