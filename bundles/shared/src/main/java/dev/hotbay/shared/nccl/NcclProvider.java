package dev.hotbay.shared.nccl;

import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.Transport;
import dev.hotbay.collective.spi.TransportHandle;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.shared.library.VendorLibrary;
import dev.hotbay.shared.transport.CommunicatorHandle;
import dev.hotbay.shared.transport.VendorProvider;
import java.util.Locale;
import java.util.Optional;

/** The provider behind both the NCCL and the RCCL bundle. */
public abstract class NcclProvider extends VendorProvider {
    /**
     * Loads nothing yet.
     *
     * @param name "nccl" or "rccl"
     * @param files the names under which to look for the library
     */
    protected NcclProvider(String name, String deviceKind, String... files) {
        super(
                name,
                deviceKind,
                Nccl.NCCL_UNIQUE_ID_BYTES,
                new VendorLibrary(
                        name.toUpperCase(Locale.ROOT) + " 2.14 or later",
                        "collective." + name + ".library",
                        Nccl.REQUIRED,
                        files));
    }

    @Override
    public final String describe() {
        NcclLibrary nccl = nccl();
        return nccl.vendor() + " " + nccl.version() + " from " + nccl.library();
    }

    @Override
    protected final byte[] makeId() {
        return nccl().uniqueId();
    }

    @Override
    protected final Transport join(Roster roster) {
        return NcclTransport.join(nccl(), roster);
    }

    @Override
    public final Optional<Transport> takeOver(TransportHandle handle) {
        return Optional.of(new NcclTransport(nccl(CommunicatorHandle.libraryOf(handle, Nccl.REQUIRED)), handle));
    }

    private NcclLibrary nccl() {
        return nccl(library());
    }

    private NcclLibrary nccl(NativeLibrary library) {
        return new NcclLibrary(name().toUpperCase(Locale.ROOT), library);
    }
}
