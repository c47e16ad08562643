package dev.hotbay.itests.launcher;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.hotbay.Hotbay;
import dev.hotbay.core.Health;
import dev.hotbay.core.Health.Finding;
import dev.hotbay.core.Health.Level;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;

class HealthTest {
    @Test
    void aProgramWithoutTheHealthCheckBundlesSeesEachChangeThroughOneService() throws BundleException {
        Health health;
        try (Hotbay hotbay = Hotbay.start()) {
            assertThatExceptionOfType(ClassNotFoundException.class)
                    .isThrownBy(() -> bundle(hotbay, "monitor").loadClass("org.apache.felix.hc.api.Result"));
            health = hotbay.service(Health.class);
            assertThat(health.check().level()).isEqualTo(Level.OK);
            assertThat(health.check().findings())
                    .anyMatch(found -> found.message().startsWith("host:0 is ready"));

            Device host = hotbay.service(Devices.class).get("host:0");
            host.scope().setQuota(1 << 20);
            try (Buffer _ = host.allocate(1 << 20)) {
                assertThat(health.check().level()).isEqualTo(Level.WARN);
                assertThat(health.check().findings())
                        .filteredOn(found -> found.level() == Level.WARN)
                        .extracting(Finding::check)
                        .containsExactly("memory");
            }

            bundle(hotbay, "device").stop();
            assertThat(health.check().level()).isEqualTo(Level.TEMPORARILY_UNAVAILABLE);
            bundle(hotbay, "device").start();
            assertThat(health.check().level()).isEqualTo(Level.OK);
        }
        assertThat(health.check().level()).isEqualTo(Level.TEMPORARILY_UNAVAILABLE);
    }

    private static Bundle bundle(Hotbay hotbay, String name) {
        return Arrays.stream(hotbay.context().getBundles())
                .filter(bundle -> bundle.getSymbolicName().equals("dev.hotbay." + name))
                .findAny()
                .orElseThrow();
    }
}
