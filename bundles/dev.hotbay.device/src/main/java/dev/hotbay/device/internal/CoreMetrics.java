package dev.hotbay.device.internal;

import dev.hotbay.core.Metric;
import dev.hotbay.core.MetricSource;
import dev.hotbay.core.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The figures of the devices and scopes. It calls no driver. */
record CoreMetrics(DeviceRuntime runtime) implements MetricSource {
    @Override
    public List<Metric> metrics() {
        List<Metric> all = new ArrayList<>();
        for (DeviceCore device : runtime.drivers().devices()) {
            Map<String, String> tags = Map.of("device", device.context().id());
            all.addAll(device.context().counters().metrics());
            all.add(new Metric(
                    "hotbay.queue.depth", tags, false, device.queues().depth()));
            all.add(new Metric(
                    "hotbay.device.bytes", tags, false, device.context().outstandingBytes()));
        }
        for (Scope scope : runtime.scopes().listed()) {
            all.add(new Metric("hotbay.scope.bytes", Map.of("scope", scope.name()), false, scope.usedBytes()));
        }
        return all;
    }
}
