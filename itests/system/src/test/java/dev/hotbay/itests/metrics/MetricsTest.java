package dev.hotbay.itests.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.Hotbay;
import dev.hotbay.core.Metric;
import dev.hotbay.core.MetricSource;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.micrometer.HotbayMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.openmbean.TabularData;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class MetricsTest {
    private final Hotbay hotbay = Hotbay.start();
    private final Device device = hotbay.service(Devices.class).get("host:0");

    @AfterEach
    void stop() {
        hotbay.close();
    }

    @Test
    void jmxCountsCopiedBytesQueuedWorkAndFailures() throws JMException {
        CompletableFuture<Void> gate = new CompletableFuture<>();
        try (Buffer source = device.allocate(100);
                Buffer target = device.allocate(100);
                DeviceStream stream = device.newStream()) {
            source.write(new byte[100]);
            source.copyTo(target);
            stream.enqueueHost(List.of(), gate::join);
            stream.copy(source, target);
            assertThat(inJmx("hotbay.queue.depth{device=host:0}")).isEqualTo(2);
            gate.completeExceptionally(new IllegalStateException("on purpose"));
            assertThatThrownBy(stream::synchronize).hasMessageContaining("on purpose");

            assertThat(inJmx("hotbay.queue.depth{device=host:0}")).isZero();
            assertThat(inJmx("hotbay.failures{device=host:0, what=work}")).isEqualTo(1);
            assertThat(inJmx("hotbay.copy.bytes{device=host:0, route=host_to_host}"))
                    .isEqualTo(300);
        }
    }

    @Test
    void micrometerFollowsWhatComesAndGoesAndItsCountersNeverFall() throws InterruptedException {
        MeterRegistry registry = new SimpleMeterRegistry();
        AtomicLong count = new AtomicLong(7);
        hotbay.context()
                .registerService(
                        MetricSource.class, () -> List.of(new Metric("own", Map.of(), true, count.get())), null);
        try (HotbayMetrics metrics = new HotbayMetrics(hotbay.context())) {
            metrics.bindTo(registry);
            try (Scope tenant = hotbay.service(Scopes.class).named("tenant")) {
                device.in(tenant).allocate(64);
                count.set(2);
                await(() -> registry.get("own").counter().count() == 9);
                metrics.bindTo(registry);
                assertThat(registry.get("hotbay.scope.bytes")
                                .tag("scope", "tenant")
                                .gauge()
                                .value())
                        .isEqualTo(64);
            }
            await(() ->
                    registry.find("hotbay.scope.bytes").tag("scope", "tenant").gauge() == null);
            assertThat(registry.get("own").counter().count()).isEqualTo(9);
        }
        assertThat(registry.getMeters()).isEmpty();
    }

    private static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(Duration.ofMillis(20));
        }
    }

    private long inJmx(String key) throws JMException {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        // Another test's Hotbay may have taken the plain name.
        String framework = hotbay.context().getProperty("org.osgi.framework.uuid");
        ObjectName own = new ObjectName("dev.hotbay:type=Metrics,framework=" + framework);
        TabularData values = (TabularData) server.getAttribute(
                server.isRegistered(own) ? own : new ObjectName("dev.hotbay:type=Metrics"), "Values");
        return (Long) values.get(new Object[] {key}).get("value");
    }
}
