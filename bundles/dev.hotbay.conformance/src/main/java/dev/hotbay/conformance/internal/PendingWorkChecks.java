package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectFilled;
import static dev.hotbay.conformance.internal.Trial.MIB;
import static dev.hotbay.conformance.internal.Trial.PATIENCE;

import dev.hotbay.core.Completion;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.ManagedTensor;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** Hotbay's promises hold while the work is pending on the device, where only the driver can say when it ends. */
final class PendingWorkChecks {
    private final Trial trial;
    private final Device device;
    private final DeviceStream stream;
    private final Backlog backlog;

    private PendingWorkChecks(Trial trial) {
        this.trial = trial;
        device = trial.device();
        stream = trial.stream();
        backlog = new Backlog(trial, device);
    }

    static List<Check> all() {
        return List.of(
                Check.of("pending.every-wait-outlasts-the-work", trial -> new PendingWorkChecks(trial).waits()),
                Check.of("pending.stream-waits-for-another", trial -> new PendingWorkChecks(trial).waitsForAnother()),
                Check.of("pending.closed-memory-is-not-reused", trial -> new PendingWorkChecks(trial).closedMemory()),
                Check.of("pending.replay-holds-its-memory", trial -> new PendingWorkChecks(trial).replay()),
                Check.alone("pending.foreign-work-is-waited-for", trial -> new PendingWorkChecks(trial).foreignWork()),
                Check.alone(
                        "pending.export-is-not-reused-under-its-consumer",
                        trial -> new PendingWorkChecks(trial).lateConsumer(false)),
                Check.alone(
                        "pending.export-is-not-reused-under-its-consumers-stream",
                        trial -> new PendingWorkChecks(trial).lateConsumer(true)),
                Check.alone(
                        "pending.export-is-ordered-with-its-consumers-stream",
                        trial -> new PendingWorkChecks(trial).orderedExport()));
    }

    private void waits() {
        expectOutlasts("A completion", _ -> stream.mark().await(PATIENCE));
        expectOutlasts(
                "A completion's stage",
                _ -> Completion.of(stream.mark().stage()).await(PATIENCE));
        expectOutlasts("An event", _ -> trial.own(stream.record()).await(PATIENCE));
        expectOutlasts("The stream's synchronize", _ -> stream.synchronize());
        expectOutlasts("The device's synchronize", _ -> device.synchronize());
        expectOutlasts("Queued Java code", work -> {
            var early = new AtomicBoolean();
            stream.enqueueHost(List.of(), () -> early.set(work.isPending())).await(PATIENCE);
            expect(!early.get(), "Queued Java code ran while earlier copies were still pending.");
        });
    }

    private void expectOutlasts(String what, Consumer<Witness> wait) {
        Backlog.lengthen(copies -> {
            Witness work = backlog.queue(stream, copies);
            boolean pending = work.isPending();
            wait.accept(work);
            expect(work.hasArrived(), what + " ended while earlier copies were still pending.");
            return pending;
        });
    }

    private void waitsForAnother() {
        DeviceStream consumer = trial.stream();
        Backlog.lengthen(copies -> {
            Witness produced = backlog.queue(stream, copies);
            consumer.waitFor(stream.mark());
            Witness consumed = backlog.witness(consumer);
            Backlog.giveHeadStart();
            boolean pending = produced.isPending();
            consumed.await();
            expect(produced.hasArrived(), "A stream ran ahead of the pending copies that it was to wait for.");
            return pending;
        });
    }

    private void closedMemory() {
        Buffer result = trial.filled(MIB, 0);
        Backlog.lengthen(copies -> {
            result.fill((byte) 0);
            Witness work;
            try (Buffer staging = device.allocatePinned(MIB);
                    Buffer middle = device.allocate(MIB)) {
                staging.fill((byte) 0x11);
                work = backlog.queue(stream, copies);
                stream.copy(staging, middle);
                stream.copy(middle, result);
            }
            boolean pending;
            try (Buffer staging = device.allocatePinned(MIB);
                    Buffer middle = device.allocate(MIB)) {
                staging.fill((byte) 0x22);
                middle.fill((byte) 0x33);
                pending = work.isPending();
                stream.synchronize();
                expectFilled("A buffer made while a closed one was still to be written", 0x33, middle);
            }
            expectFilled("What went through two closed buffers", 0x11, result);
            return pending;
        });
    }

    private void replay() {
        Buffer result = trial.filled(MIB, 0);
        Backlog.lengthen(copies -> {
            result.fill((byte) 0);
            Witness work;
            try (Buffer source = device.allocatePinned(MIB);
                    Capture capture = stream.beginCapture()) {
                source.fill((byte) 0x11);
                stream.copy(source, result);
                try (Graph graph = capture.end()) {
                    work = backlog.queue(stream, copies);
                    graph.replay(stream);
                }
            }
            boolean pending = work.isPending();
            try (Buffer latecomer = device.allocatePinned(MIB)) {
                latecomer.fill((byte) 0x22);
                stream.synchronize();
            }
            expectFilled("The result of a replay whose graph was reset", 0x11, result);
            return pending;
        });
    }

    /** The driver, called directly, stands for another library with a stream of its own. */
    private void foreignWork() {
        RawDevice library = trial.raw();
        long handle = foreignStream(library);
        DeviceStream wrapped = trial.own(device.wrapStreamUnchecked(handle));
        Backlog.lengthen(copies -> {
            Witness work = library.backlog(handle, copies);
            Completion mark = wrapped.mark();
            boolean pending = work.isPending();
            mark.await(PATIENCE);
            expect(work.hasArrived(), "A mark on a wrapped stream ended while another library's copies were pending.");
            return pending;
        });
    }

    /** As PyTorch does, the consumer calls the deleter while its own work on the tensor is still queued. */
    private void lateConsumer(boolean namesItsStream) {
        RawDevice consumer = trial.raw();
        long handle = foreignStream(consumer);
        DeviceStream wrapped = trial.own(device.wrapStreamUnchecked(handle));
        var seen = consumer.pinned(MIB);
        trial.emptyCaches();
        Backlog.lengthen(copies -> {
            ManagedTensor export;
            long address;
            try (Tensor tensor = device.allocate(DataType.UINT8, MIB)) {
                tensor.fill((byte) 0x11);
                address = tensor.address();
                export = namesItsStream ? tensor.toDlpack(Abi.VERSIONED, wrapped) : tensor.toDlpack(Abi.VERSIONED);
            }
            Witness work = consumer.backlog(handle, copies);
            consumer.download(address, seen, handle);
            export.close();
            Backlog.giveHeadStart();
            boolean pending = work.isPending();
            try (Buffer next = device.allocate(MIB)) {
                expect(
                        next.address() != address || work.hasArrived(),
                        "An exported block was reused while its consumer's work was still pending.");
                next.fill((byte) 0x22);
            }
            device.cache().emptyCache();
            consumer.finish(handle);
            expectFilled("What a late consumer read", 0x11, RawDevice.bytes(seen));
            return pending;
        });
    }

    /** The consumer reads what Hotbay has yet to write, and Hotbay then reads what the consumer has yet to write. */
    private void orderedExport() {
        RawDevice consumer = trial.raw();
        long handle = foreignStream(consumer);
        DeviceStream wrapped = trial.own(device.wrapStreamUnchecked(handle));
        var seen = consumer.pinned(MIB);
        Backlog.lengthen(copies -> {
            try (Tensor tensor = device.allocate(DataType.UINT8, MIB)) {
                tensor.fill((byte) 0);
                long address = tensor.address();
                Witness produced = backlog.queue(stream, copies);
                stream.fill(tensor, (byte) 0x11);
                try (ManagedTensor _ = tensor.toDlpack(Abi.VERSIONED, wrapped)) {
                    boolean pending = produced.isPending();
                    consumer.download(address, seen, wrapped.handle());
                    Witness consumed = consumer.backlog(handle, copies);
                    consumer.fill(address, 0x22, MIB, handle);
                    pending &= consumed.isPending();
                    expectFilled("A read after the consumer queued a write", 0x22, tensor);
                    consumer.finish(handle);
                    expectFilled("What the consumer read", 0x11, RawDevice.bytes(seen));
                    return pending;
                }
            }
        });
    }

    private static long foreignStream(RawDevice library) {
        library.ability(Streams.class);
        return library.stream();
    }
}
