package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;

import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.DriverTraits;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.shared.concurrent.Backoff;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One device, reached through its driver alone. Hotbay's caching and ordering can hide a driver's fault, or never make
 * the call that has it; here nothing does. For one platform thread at a time.
 *
 * <p>Whatever is made through it is released when it closes, once its streams have ended their work.
 */
final class RawDevice implements AutoCloseable {
    /** How long a query and the bytes that it speaks of may disagree. */
    private static final Duration QUERY_LAG = Duration.ofSeconds(2);

    private final Driver driver;
    private final DeviceInfo info;
    private final long context;
    private final @Nullable Streams streams;
    private final Deque<Owned> owned = new ArrayDeque<>();
    private final List<Long> createdStreams = new ArrayList<>();

    /** These four are made with the first stream, so that no allocation comes between pieces of pending work. */
    private MemorySegment slots = MemorySegment.NULL;

    private MemorySegment backlogSource = MemorySegment.NULL;
    private long backlogTarget;
    private long ones;
    private long nextSlot;
    private boolean stuck;

    RawDevice(Driver driver, int ordinal) {
        this.driver = driver;
        info = driver.devices().get(ordinal);
        streams = driver.ability(Streams.class).orElse(null);
        context = own(driver.openContext(ordinal));
    }

    Driver driver() {
        return driver;
    }

    DeviceInfo info() {
        return info;
    }

    long context() {
        return context;
    }

    boolean isHost() {
        return info.memory().type() == DlDevice.CPU;
    }

    DriverTraits traits() {
        return driver.ability(DriverTraits.class).orElse(new DriverTraits() {});
    }

    /** An ability; without it, the check is skipped. */
    <T> T ability(Class<T> type) {
        return driver.ability(type)
                .orElseThrow(() -> new Trial.Skipped(
                        "The " + driver.kind() + " driver does not offer " + type.getSimpleName() + "."));
    }

    /** Has something released when this closes, and gives its handle. */
    long own(Owned object) {
        owned.push(object);
        return object.handle();
    }

    /** Releases now what {@link #own} was given. */
    void release(Owned object) {
        owned.remove(object);
        object.release().run();
    }

    long allocate(long bytes) {
        return own(driver.allocate(context, bytes));
    }

    /** Pinned memory, cleared. */
    MemorySegment pinned(long bytes) {
        return NativeMemory.ALL
                .asSlice(own(driver.allocatePinned(context, bytes)), bytes)
                .fill((byte) 0);
    }

    MemorySegment pinned(byte[] data) {
        return pinned(data.length).copyFrom(MemorySegment.ofArray(data));
    }

    /** A new stream; 0 for a driver that has none. */
    long stream() {
        if (streams == null) {
            return 0;
        }
        long stream = own(streams.createStream(context));
        expect(!createdStreams.contains(stream), "createStream gave the same stream twice.");
        if (createdStreams.isEmpty()) {
            slots = pinned(Backlog.WITNESSES * Witness.BYTES);
            backlogSource = pinned(Backlog.COPY_BYTES).fill((byte) 1);
            backlogTarget = allocate(Backlog.COPY_BYTES);
            ones = allocate(Witness.BYTES);
            upload(backlogSource.asSlice(0, Witness.BYTES), ones, stream);
        }
        createdStreams.add(stream);
        drain(stream);
        return stream;
    }

    long event(boolean timed) {
        return own(ability(Streams.class).createEvent(context, timed));
    }

    /** The kind to pass for a direction, as a device whose memory is the host's knows only one. */
    CopyKind kind(CopyKind direction) {
        return isHost() ? CopyKind.HOST_TO_HOST : direction;
    }

    void upload(MemorySegment source, long target, long stream) {
        driver.copy(context, kind(CopyKind.HOST_TO_DEVICE), source.address(), target, source.byteSize(), stream);
    }

    void download(long source, MemorySegment target, long stream) {
        driver.copy(context, kind(CopyKind.DEVICE_TO_HOST), source, target.address(), target.byteSize(), stream);
    }

    void copy(long source, long target, long bytes, long stream) {
        driver.copy(context, kind(CopyKind.DEVICE_TO_DEVICE), source, target, bytes, stream);
    }

    void fill(long target, int value, long bytes, long stream) {
        driver.fill(context, target, (byte) value, bytes, stream);
    }

    /** New device memory, which holds the data when this returns. */
    long holding(byte[] data, long stream) {
        long address = allocate(data.length);
        upload(pinned(data), address, stream);
        finish(stream);
        return address;
    }

    /** Some device memory, as it is after the stream's work. */
    byte[] read(long address, long bytes, long stream) {
        MemorySegment target = pinned(bytes);
        download(address, target, stream);
        finish(stream);
        return bytes(target);
    }

    static byte[] bytes(MemorySegment memory) {
        return memory.toArray(ValueLayout.JAVA_BYTE);
    }

    /** Queues a {@link Backlog}, and a witness of its end. */
    Witness backlog(long stream, int copies) {
        for (int i = 0; i < copies; i++) {
            upload(backlogSource, backlogTarget, stream);
        }
        return witness(stream);
    }

    Witness witness(long stream) {
        MemorySegment slot = slots.asSlice(nextSlot++ * Witness.BYTES, Witness.BYTES);
        download(ones, slot, stream);
        return new Witness(slot);
    }

    /** Waits until a stream's work has really ended, and its driver says so too. */
    void finish(long stream) {
        Streams queries = streams;
        if (queries != null) {
            drain(stream);
            expectShortly(
                    () -> queries.isStreamIdle(context, stream),
                    "isStreamIdle stays false after all the stream's work has ended.");
        }
    }

    /** Waits for a query to catch up with work that is known to have ended. */
    static void expectShortly(BooleanSupplier query, String otherwise) {
        expect(Backoff.SLEEPING.until(query, QUERY_LAG), otherwise);
    }

    /** If work is stuck this releases nothing, as the device may still write to the memory. */
    @Override
    public void close() {
        if (stuck) {
            return;
        }
        createdStreams.forEach(this::drain);
        if (!createdStreams.isEmpty()) {
            driver.synchronizer(context).run();
        }
        while (!owned.isEmpty()) {
            owned.pop().release().run();
        }
    }

    private void drain(long stream) {
        Streams queries = ability(Streams.class);
        Witness end = witness(stream);
        stuck = true;
        // Asking also helps a runtime that submits its batch of work only then.
        end.await(() -> expect(
                !queries.isStreamIdle(context, stream) || Backoff.SLEEPING.until(end::hasArrived, QUERY_LAG),
                "A copy of " + Witness.BYTES + " bytes to the device and back has not arrived, though isStreamIdle is "
                        + "true: copies end early or are lost, or the stream is not idle."));
        stuck = false;
    }
}
