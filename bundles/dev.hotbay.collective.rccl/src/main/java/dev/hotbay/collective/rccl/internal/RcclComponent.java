package dev.hotbay.collective.rccl.internal;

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

/** Offers RCCL for AMD GPUs. */
@Component(service = CollectiveProvider.class, configurationPid = "hotbay.collective.rccl")
@Designate(ocd = RcclComponent.Config.class)
public final class RcclComponent extends NcclProvider {
    /** The settings. */
    @ObjectClassDefinition(name = "Hotbay RCCL collectives")
    public @interface Config {
        /** {@return where the library is} */
        @AttributeDefinition(description = "Path of librccl.so.1, or of its folder, if it is not on the search path")
        String library() default "";
    }

    /** Loads nothing yet. */
    @Activate
    public RcclComponent(Map<String, ?> properties) {
        super("rccl", "rocm", "librccl.so.1", "librccl.so", "/opt/rocm/lib/librccl.so.1");
        modified(properties);
    }

    @Modified
    void modified(Map<String, ?> properties) {
        Settings.apply(Config.class, properties, this::configure);
    }
}
