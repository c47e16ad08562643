package dev.hotbay.collective.nccl.internal;

import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.shared.nccl.NcclProvider;
import dev.hotbay.shared.settings.Settings;
import java.util.Map;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.Designate;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;

/** Offers NCCL for NVIDIA GPUs. */
@Component(service = CollectiveProvider.class, configurationPid = "hotbay.collective.nccl")
@Designate(ocd = NcclComponent.Config.class)
public final class NcclComponent extends NcclProvider {
    /** The settings. */
    @ObjectClassDefinition(name = "Hotbay NCCL collectives")
    public @interface Config {
        /** {@return where the library is} */
        @AttributeDefinition(description = "Path of libnccl.so.2, or of its folder, if it is not on the search path")
        String library() default "";
    }

    /** Loads nothing yet. */
    @Activate
    public NcclComponent(Map<String, ?> properties) {
        super("nccl", "cuda", "libnccl.so.2", "libnccl.so");
        modified(properties);
    }

    @Modified
    void modified(Map<String, ?> properties) {
        Settings.apply(Config.class, properties, this::configure);
    }
}
