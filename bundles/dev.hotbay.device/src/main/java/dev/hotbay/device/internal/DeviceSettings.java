package dev.hotbay.device.internal;

import dev.hotbay.shared.settings.Settings;
import java.util.Map;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;

/** The settings of {@code hotbay.device}. */
record DeviceSettings(long maxIdleBytes, boolean traceAllocations, String preferred) {
    @ObjectClassDefinition(name = "Hotbay devices")
    @interface Config {
        @AttributeDefinition(description = "The most idle memory that each device's cache keeps for reuse")
        String max__cached__bytes() default "512MiB";

        @AttributeDefinition(description = "Note where each buffer is made, for reports of those left open. Slow.")
        boolean trace__allocations() default false;

        @AttributeDefinition(
                description = "The default device, such as cuda:1. Empty means the first accelerator, else the host.",
                required = false)
        String preferred() default "";
    }

    static DeviceSettings read(Map<String, ?> properties) {
        Settings settings = Settings.read(Config.class, properties);
        return new DeviceSettings(
                settings.bytes("max_cached_bytes"), settings.flag("trace_allocations"), settings.text("preferred"));
    }
}
