package dev.hotbay.itests.verify;

import dev.hotbay.Hotbay;
import dev.hotbay.conformance.Conformance;
import dev.hotbay.device.spi.Driver;
import java.util.function.Function;
import org.osgi.framework.ServiceRegistration;

/** Runs the kit on a driver that a test brings. */
final class KitFixture {
    static final String DEVICE = FakeDriver.KIND + ":0";

    private KitFixture() {}

    static <T> T with(Hotbay hotbay, Driver driver, Function<Conformance, T> run) {
        ServiceRegistration<Driver> registration = hotbay.context().registerService(Driver.class, driver, null);
        try {
            return run.apply(hotbay.service(Conformance.class));
        } finally {
            registration.unregister();
        }
    }
}
