package dev.hotbay.device.internal;

import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.shared.settings.Settings;
import java.time.Duration;
import java.util.OptionalLong;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;

/**
 * The settings of {@code hotbay.device}.
 *
 * @param maxCachedBytes empty for a share of each device's memory
 */
record DeviceSettings(OptionalLong maxCachedBytes, Duration maxIdleTime, boolean traceAllocations, String preferred) {
    private static final String AUTO = "auto";
    private static final int IDLE_SHARE_DIVISOR = 4;

    @ObjectClassDefinition(name = "Hotbay devices")
    @interface Config {
        @AttributeDefinition(
                description =
                        "The most memory that each device's cache keeps in idle segments; auto is a quarter of its own")
        String max__cached__bytes() default AUTO;

        @AttributeDefinition(
                description = "How long a segment of device or pinned memory stays idle before it is freed")
        String max__idle__time() default "30s";

        @AttributeDefinition(description = "Note where each buffer is made, for reports of those left open. Slow.")
        boolean trace__allocations() default false;

        @AttributeDefinition(
                description = "The default device, such as cuda:1. Empty means the first accelerator, else the host.",
                required = false)
        String preferred() default "";
    }

    static DeviceSettings of(Settings settings) {
        return new DeviceSettings(
                settings.text("max_cached_bytes").equalsIgnoreCase(AUTO)
                        ? OptionalLong.empty()
                        : OptionalLong.of(settings.bytes("max_cached_bytes")),
                settings.duration("max_idle_time"),
                settings.flag("trace_allocations"),
                settings.text("preferred"));
    }

    long maxIdleBytes(DeviceInfo device) {
        return maxCachedBytes.orElse(device.totalMemory() / IDLE_SHARE_DIVISOR);
    }
}
