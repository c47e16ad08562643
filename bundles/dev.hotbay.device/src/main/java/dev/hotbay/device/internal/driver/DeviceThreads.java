package dev.hotbay.device.internal.driver;

import dev.hotbay.shared.concurrent.PlatformThreads;
import java.util.concurrent.Executor;

/** Every platform thread of this bundle. Their number does not grow with callers, streams or scopes. */
public final class DeviceThreads {
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    /** Only the pages that are touched cost memory. */
    private static final long COMPILER_STACK_BYTES = 256L << 20;

    private final PlatformThreads workers = new PlatformThreads("hotbay-device", Math.max(32, 4 * CORES));
    private final PlatformThreads driverCalls = new PlatformThreads("hotbay-device-call", Math.max(2, CORES));
    private final PlatformThreads compilers =
            new PlatformThreads("hotbay-device-compiler", Math.max(2, CORES), COMPILER_STACK_BYTES);
    private final PlatformThreads converters = new PlatformThreads("hotbay-device-convert", Math.max(1, CORES - 1));
    private final PlatformThreads housekeeping = new PlatformThreads("hotbay-device-housekeeping", Integer.MAX_VALUE);

    /** For applications' code, which may block: callbacks, stages and deleters. */
    public PlatformThreads workers() {
        return workers;
    }

    /** For virtual threads' short calls to a driver. */
    public PlatformThreads driverCalls() {
        return driverCalls;
    }

    /** For vendors' compilers. They recurse once for each term of an expression, and an overflow ends the process. */
    public PlatformThreads compilers() {
        return compilers;
    }

    /** For sharing a long conversion with the thread that asked for it. */
    public Executor converters() {
        return converters;
    }

    /** For loops of which each device has a fixed number, such as its poller and its reaper. */
    public Executor housekeeping() {
        return housekeeping;
    }

    /** Ends idle threads. Memory can outlive the bundle, so later releases still get a thread. */
    public void stop() {
        workers.stop();
        driverCalls.stop();
        compilers.stop();
        converters.stop();
        housekeeping.stop();
    }
}
