package dev.hotbay.itests.drivers;

import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.emulators.Emulator;
import java.util.ArrayDeque;
import java.util.Deque;

/** A context and a stream of a driver, without the core. Closing it releases all that it was given to keep. */
final class OpenDevice implements AutoCloseable {
    final Driver driver;
    final Streams streams;
    final long context;
    final long stream;

    private final Vendor vendor;
    private final Emulator emulator;
    private final Deque<Runnable> releases = new ArrayDeque<>();

    OpenDevice(Vendor vendor) {
        this(vendor, vendor.started(), 1);
    }

    OpenDevice(Vendor vendor, Driver driver, int ordinal) {
        this.vendor = vendor;
        this.emulator = vendor.emulator;
        this.driver = driver;
        this.streams = ability(Streams.class);
        this.context = keep(driver.openContext(ordinal));
        this.stream = keep(streams.createStream(context));
    }

    <T> T ability(Class<T> type) {
        return driver.ability(type).orElseThrow();
    }

    long keep(Owned made) {
        releases.push(made.release());
        return made.handle();
    }

    /** Device memory with these bytes. */
    long memory(byte[] bytes) {
        return holding(driver.allocate(context, bytes.length), bytes);
    }

    /** Pinned memory with these bytes. */
    long pinned(byte[] bytes) {
        return holding(driver.allocatePinned(context, bytes.length), bytes);
    }

    long event() {
        return keep(streams.createEvent(context, false));
    }

    /** Captures some work on the stream, and returns what launches it. */
    Runnable capture(Runnable work) {
        Graphs graphs = ability(Graphs.class);
        graphs.beginCapture(context, stream);
        work.run();
        long graph = keep(graphs.endCapture(context, stream));
        return () -> graphs.launch(context, graph, stream);
    }

    /** Captures the stream as PyTorch would, while another thread acts. It throws if that breaks the capture. */
    void duringGlobalCapture(Runnable action) {
        driver.withContext(context, () -> vendor.beginGlobalCapture(stream));
        try {
            OnEmulators.onNewThread(action);
        } finally {
            keep(ability(Graphs.class).endCapture(context, stream));
        }
    }

    /** Reads memory once the device is idle. */
    byte[] read(long address, int length) {
        driver.synchronizer(context).run();
        return emulator.read(address, length);
    }

    long callsOf(Runnable operation) {
        long before = emulator.calls();
        operation.run();
        return emulator.calls() - before;
    }

    @Override
    public void close() {
        emulator.releaseAll();
        driver.synchronizer(context).run();
        releases.forEach(Runnable::run);
    }

    private long holding(Owned block, byte[] bytes) {
        emulator.write(block.handle(), bytes);
        return keep(block);
    }
}
