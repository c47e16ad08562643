package dev.hotbay.monitor.internal;

import dev.hotbay.core.Health.Finding;
import dev.hotbay.core.Health.Level;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.Devices;
import dev.hotbay.shared.revision.Faults;
import java.util.List;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/**
 * Critical when a device is lost, unavailable when there is none, and a warning when a bundle does not run or a driver
 * has gone. An absent vendor is normal, and only noted.
 */
@Component(service = DeviceHealth.class)
public final class DeviceHealth {
    private final Devices devices;

    @Reference
    private volatile List<StatusSource> sources = List.of();

    @Activate
    public DeviceHealth(@Reference Devices devices) {
        this.devices = devices;
    }

    List<Finding> check() {
        var findings = new Findings("devices");
        List<Device> present = devices.list();
        if (present.isEmpty()) {
            findings.add(Level.TEMPORARILY_UNAVAILABLE, "There is no device. Install a driver.");
        }
        for (Device device : present) {
            if (device.state() == DeviceState.LOST) {
                findings.add(
                        Level.CRITICAL,
                        device.id() + " is lost and refuses work. Restart the process to use it again.");
            } else {
                findings.add(Level.OK, device.id() + " is ready: " + device.name());
            }
        }
        sources.stream()
                .flatMap(source -> source.status().stream())
                .filter(status -> !status.available())
                .forEach(status -> findings.add(
                        Faults.isFault(status) ? Level.WARN : Level.OK,
                        status.role() + " " + status.kind() + " is unavailable: " + status.detail()));
        return findings.list();
    }
}
