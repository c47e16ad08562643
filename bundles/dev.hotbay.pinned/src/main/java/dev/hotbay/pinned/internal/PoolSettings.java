package dev.hotbay.pinned.internal;

import dev.hotbay.device.spi.PinnedCaches.Policy;
import dev.hotbay.shared.settings.Settings;
import java.util.Map;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;

/** The settings of {@code hotbay.pinned}. */
public final class PoolSettings {
    @ObjectClassDefinition(name = "Hotbay pinned pools")
    @interface Config {
        @AttributeDefinition(description = "The most host memory that each device's pool pins, idle blocks included")
        String max__bytes() default "4GiB";

        @AttributeDefinition(description = "How long a request at the cap waits for blocks in flight")
        String max__wait() default "1s";

        @AttributeDefinition(description = "Grow the pools from reserved address space. Captures are then refused.")
        boolean pin__memory__expandable__segments() default false;
    }

    private PoolSettings() {}

    public static Policy read(Map<String, ?> properties) {
        return of(Settings.read(Config.class, properties));
    }

    static Policy of(Settings settings) {
        return new Policy(
                settings.bytes("max_bytes"),
                settings.duration("max_wait"),
                settings.flag("pin_memory_expandable_segments"));
    }
}
