package dev.hotbay.collective.internal;

import dev.hotbay.collective.Communicator.Route;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.device.Device;
import dev.hotbay.shared.metric.Counters;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** The counters to which one communicator adds. Any thread may use it. */
final class CollectiveCounters {
    final LongAdder replays;
    private final LongAdder calls;
    private final LongAdder bytes;
    private final LongAdder staged;
    private final boolean isStaged;

    CollectiveCounters(Counters all, Route route) {
        Map<String, String> tags = Map.of("transport", route.transport());
        this.calls = all.counter("hotbay.collective.calls", tags);
        this.bytes = all.counter("hotbay.collective.bytes", tags);
        this.replays = all.counter("hotbay.collective.replays", tags);
        this.staged = all.counter("hotbay.fallbacks", Map.of("what", "collective.staged"));
        this.isStaged = route.staged();
    }

    /** Counts the reductions that a vendor lacks. */
    static LongAdder reducedOnHost(Counters all) {
        return all.counter("hotbay.fallbacks", Map.of("what", "collective.host_reduction"));
    }

    /** Counts the communicators that broke or could not be formed. */
    static LongAdder failures(Counters all, Device device) {
        return all.counter("hotbay.failures", Map.of("what", "collective", "device", device.id()));
    }

    /** Counts a call that has run or been queued. */
    void count(Call call) {
        calls.increment();
        bytes.add(call.byteSize());
        if (isStaged) {
            staged.increment();
        }
    }
}
