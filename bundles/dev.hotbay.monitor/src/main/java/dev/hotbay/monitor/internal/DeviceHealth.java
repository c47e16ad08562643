package dev.hotbay.monitor.internal;

import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.Devices;
import dev.hotbay.shared.text.Text;
import java.util.List;
import org.apache.felix.hc.api.HealthCheck;
import org.apache.felix.hc.api.Result;
import org.apache.felix.hc.api.ResultLog;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** Critical when a device is lost, and unavailable when there is none. An absent vendor is normal, and only noted. */
@Component(property = {HealthCheck.NAME + "=Hotbay devices", HealthCheck.TAGS + "=hotbay"})
public final class DeviceHealth implements HealthCheck {
    private final Devices devices;

    @Reference
    private volatile List<StatusSource> sources = List.of();

    @Activate
    public DeviceHealth(@Reference Devices devices) {
        this.devices = devices;
    }

    @Override
    public Result execute() {
        var log = new ResultLog();
        List<Device> present = devices.list();
        if (present.isEmpty()) {
            note(log, Result.Status.TEMPORARILY_UNAVAILABLE, "There is no device. Install a driver.");
        }
        for (Device device : present) {
            if (device.state() == DeviceState.LOST) {
                note(
                        log,
                        Result.Status.CRITICAL,
                        device.id() + " is lost and refuses work. Restart the process to use it again.");
            } else {
                note(log, Result.Status.OK, device.id() + " is ready: " + device.name());
            }
        }
        sources.stream()
                .flatMap(source -> source.status().stream())
                .filter(status -> !status.available())
                .forEach(status -> note(
                        log,
                        Result.Status.OK,
                        status.role() + " " + status.kind() + " is unavailable: " + status.detail()));
        return new Result(log);
    }

    static void note(ResultLog log, Result.Status status, String message) {
        log.add(new ResultLog.Entry(status, Text.printable(message)));
    }
}
