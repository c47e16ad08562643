package dev.hotbay.monitor.internal;

import dev.hotbay.core.Health.Finding;
import java.util.List;
import org.apache.felix.hc.api.HealthCheck;
import org.apache.felix.hc.api.Result;
import org.apache.felix.hc.api.ResultLog;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** The checks as Felix Health Checks. Only these classes touch that optional API, and only its executor loads them. */
public final class FelixChecks {
    private FelixChecks() {}

    @Component(property = {HealthCheck.NAME + "=Hotbay devices", HealthCheck.TAGS + "=hotbay"})
    public static final class OfDevices implements HealthCheck {
        private final DeviceHealth health;

        @Activate
        public OfDevices(@Reference DeviceHealth health) {
            this.health = health;
        }

        @Override
        public Result execute() {
            return result(health.check());
        }
    }

    @Component(property = {HealthCheck.NAME + "=Hotbay memory", HealthCheck.TAGS + "=hotbay"})
    public static final class OfMemory implements HealthCheck {
        private final MemoryHealth health;

        @Activate
        public OfMemory(@Reference MemoryHealth health) {
            this.health = health;
        }

        @Override
        public Result execute() {
            return result(health.check());
        }
    }

    @Component(property = {HealthCheck.NAME + "=Hotbay models", HealthCheck.TAGS + "=hotbay"})
    public static final class OfModels implements HealthCheck {
        private final ModelHealth health;

        @Activate
        public OfModels(@Reference ModelHealth health) {
            this.health = health;
        }

        @Override
        public Result execute() {
            return result(health.check());
        }
    }

    private static Result result(List<Finding> findings) {
        var log = new ResultLog();
        for (Finding finding : findings) {
            Result.Status status = switch (finding.level()) {
                case OK -> Result.Status.OK;
                case WARN -> Result.Status.WARN;
                case TEMPORARILY_UNAVAILABLE -> Result.Status.TEMPORARILY_UNAVAILABLE;
                case CRITICAL -> Result.Status.CRITICAL;
            };
            log.add(new ResultLog.Entry(status, finding.message()));
        }
        return new Result(log);
    }
}
