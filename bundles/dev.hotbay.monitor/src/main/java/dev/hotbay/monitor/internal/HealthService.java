package dev.hotbay.monitor.internal;

import dev.hotbay.core.Health;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;

/** Every check in one report. A program keeps this service, so it stays and answers while the core is away. */
@Component
public final class HealthService implements Health {
    @Reference(cardinality = ReferenceCardinality.OPTIONAL)
    private volatile @Nullable DeviceHealth devices;

    @Reference(cardinality = ReferenceCardinality.OPTIONAL)
    private volatile @Nullable MemoryHealth memory;

    @Reference(cardinality = ReferenceCardinality.OPTIONAL)
    private volatile @Nullable ModelHealth models;

    @Override
    public Report check() {
        DeviceHealth ofDevices = devices;
        MemoryHealth ofMemory = memory;
        if (ofDevices == null || ofMemory == null) {
            return new Report(List.of(new Finding(
                    "devices",
                    Level.TEMPORARILY_UNAVAILABLE,
                    "Hotbay is closed, or its core is not running. Start the bundle dev.hotbay.device.")));
        }
        List<Finding> findings = new ArrayList<>(ofDevices.check());
        findings.addAll(ofMemory.check());
        ModelHealth ofModels = models;
        if (ofModels != null) {
            findings.addAll(ofModels.check());
        }
        return new Report(findings);
    }
}
