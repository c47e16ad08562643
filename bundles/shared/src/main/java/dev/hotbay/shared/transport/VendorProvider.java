package dev.hotbay.shared.transport;

import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.Transport;
import dev.hotbay.device.Device;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.shared.library.VendorLibrary;
import dev.hotbay.shared.settings.Settings;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** A provider over an accelerator vendor's library, whose ranks find each other by an id of a fixed size. */
public abstract class VendorProvider implements CollectiveProvider {
    private final String name;
    private final String deviceKind;
    private final int idBytes;
    private final VendorLibrary library;

    /** Loads nothing yet. */
    protected VendorProvider(String name, String deviceKind, int idBytes, VendorLibrary library) {
        this.name = name;
        this.deviceKind = deviceKind;
        this.idBytes = idBytes;
        this.library = library;
    }

    /** Gets a value on a platform thread that has the device's context current. */
    public static <T> T inContext(Device device, Supplier<T> call) {
        AtomicReference<T> result = new AtomicReference<>();
        device.runForeign(() -> result.set(call.get()));
        return Objects.requireNonNull(result.get());
    }

    /** Makes an id, with the device's context current. */
    protected abstract byte[] makeId();

    /** Joins the ranks by an id of the right size. */
    protected abstract Transport join(Roster roster);

    /** The loaded library. */
    protected final NativeLibrary library() {
        return library.get();
    }

    /** Follows the {@code library} setting for communicators that form from now on. */
    protected final void configure(Settings settings) {
        library.configure(settings);
    }

    @Override
    public final String name() {
        return name;
    }

    @Override
    public final Reach reach() {
        return Reach.NETWORK;
    }

    @Override
    public final String deviceKind() {
        return deviceKind;
    }

    @Override
    public final Optional<String> whyUnavailable() {
        return library.whyUnavailable();
    }

    @Override
    public final void rescan() {
        library.rescan();
    }

    @Override
    public final byte[] newId(Device device) {
        return inContext(device, this::makeId);
    }

    @Override
    public final Transport connect(Roster roster) {
        int given = roster.id().length;
        if (given != idBytes) {
            throw new IllegalArgumentException("An id of " + name + " has " + idBytes + " bytes, not " + given
                    + ". Give every rank the bytes that rank 0 made.");
        }
        return join(roster);
    }
}
