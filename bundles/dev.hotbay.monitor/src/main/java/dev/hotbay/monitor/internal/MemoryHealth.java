package dev.hotbay.monitor.internal;

import dev.hotbay.core.Health.Finding;
import dev.hotbay.core.Health.Level;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Holding;
import java.util.List;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** Warns of a scope that is near its quota, and of memory that is still held on a device whose driver has stopped. */
@Component(service = MemoryHealth.class)
public final class MemoryHealth {
    private static final double NEARLY_FULL = 0.9;

    private final Devices devices;
    private final Scopes scopes;

    @Activate
    public MemoryHealth(@Reference Devices devices, @Reference Scopes scopes) {
        this.devices = devices;
        this.scopes = scopes;
    }

    List<Finding> check() {
        var findings = new Findings("memory");
        long total = 0;
        for (Scope scope : scopes.list()) {
            long used = scope.usedBytes();
            long quota = scope.quota().orElse(Long.MAX_VALUE);
            total += used;
            if (used > NEARLY_FULL * (double) quota) {
                findings.add(Level.WARN, scope.name() + " uses " + used + " of its " + quota + " bytes.");
            }
        }
        for (Holding held : devices.holdings()) {
            if (held.state() == DeviceState.GONE) {
                findings.add(
                        Level.WARN,
                        "%s still holds %d bytes (%s) on %s, whose driver has stopped."
                                .formatted(held.scope(), held.bytes(), held.what(), held.device()));
            }
        }
        findings.add(Level.OK, "All scopes together use " + total + " bytes.");
        return findings.list();
    }
}
