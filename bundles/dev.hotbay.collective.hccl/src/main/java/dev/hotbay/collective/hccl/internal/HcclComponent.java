package dev.hotbay.collective.hccl.internal;

import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.Transport;
import dev.hotbay.collective.spi.TransportHandle;
import dev.hotbay.shared.library.VendorLibrary;
import dev.hotbay.shared.settings.Settings;
import dev.hotbay.shared.transport.CommunicatorHandle;
import dev.hotbay.shared.transport.VendorProvider;
import java.util.Map;
import java.util.Optional;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.Designate;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;

/** Offers HCCL for Ascend NPUs. */
@Component(service = CollectiveProvider.class, configurationPid = "hotbay.collective.hccl")
@Designate(ocd = HcclComponent.Config.class)
public final class HcclComponent extends VendorProvider {
    /** The settings. */
    @ObjectClassDefinition(name = "Hotbay HCCL collectives")
    public @interface Config {
        /** {@return where the library is} */
        @AttributeDefinition(description = "Path of libhccl.so, or of its folder, if it is not on the search path")
        String library() default "";
    }

    /** Loads nothing yet. */
    @Activate
    public HcclComponent(Map<String, ?> properties) {
        super(
                "hccl",
                "ascend",
                Hccl.HCCL_ROOT_INFO_BYTES,
                new VendorLibrary(
                        "HCCL from the CANN toolkit", "collective.hccl.library", Hccl.REQUIRED, "libhccl.so"));
        modified(properties);
    }

    @Modified
    void modified(Map<String, ?> properties) {
        Settings.apply(Config.class, properties, this::configure);
    }

    @Override
    public String describe() {
        return "HCCL from " + library();
    }

    @Override
    public Optional<Transport> takeOver(TransportHandle handle) {
        return Optional.of(
                new HcclTransport(new HcclLibrary(CommunicatorHandle.libraryOf(handle, Hccl.REQUIRED)), handle));
    }

    @Override
    protected byte[] makeId() {
        return new HcclLibrary(library()).rootInfo();
    }

    @Override
    protected Transport join(Roster roster) {
        return HcclTransport.join(new HcclLibrary(library()), roster);
    }
}
