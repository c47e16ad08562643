package dev.hotbay.storage.spi;

import org.osgi.annotation.versioning.ConsumerType;

/**
 * An optional ability of a {@link DirectStorage}: its open driver passes to another revision of the same name, with
 * every registered file, buffer and stream, and without a call to the vendor. Where either revision lacks it, Hotbay
 * opens the successor's driver beside the other, and registers everything anew.
 *
 * <p>The calls arrive on any thread, while transfers run.
 *
 * @since 1.1
 */
@ConsumerType
public interface DriverHandOver {
    /**
     * Asked only of a provider that is available. Two that give the same number can use each other's handles.
     *
     * @return what tells this copy of the vendor's library from any other, such as the address of one of its functions
     */
    long libraryId();

    /**
     * Leaves the open driver to a successor. Calls that are under way or about to begin must still work, and a later
     * {@link DirectStorage#open()} opens the driver afresh. It must neither block nor throw.
     *
     * @return whether {@link DirectStorage#close()} would have closed the vendor's driver
     */
    boolean giveUpDriver();

    /**
     * Takes the place of {@link DirectStorage#open()}. It must neither block nor throw.
     *
     * @param mustClose what the predecessor's {@link #giveUpDriver()} returned
     */
    void takeOverDriver(boolean mustClose);
}
