package dev.hotbay.storage.internal.direct;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Device;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A file, buffer or stream that a vendor knows. It is deregistered once its owner and every transfer have let go. */
final class Registration implements AutoCloseable {
    private final VendorDriver driver;
    private final long handle;
    private final long byteSize;
    private final Lease owner;
    private final CompletableFuture<@Nullable Void> gone = new CompletableFuture<>();

    /** A transfer's hold on a registration. */
    record Hold(long handle, Lease lease) {}

    Registration(
            VendorDriver driver,
            long handle,
            long byteSize,
            Device device,
            Runnable deregister,
            Consumer<Registration> afterwards) {
        this.driver = driver;
        this.handle = handle;
        this.byteSize = byteSize;
        this.owner = Lease.of(() -> device.releaseForeign(() -> {
            try {
                deregister.run();
            } catch (RuntimeException e) {
                LoggerFactory.getLogger(Registration.class).warn("Deregistering failed: {}", e.getMessage());
            } finally {
                afterwards.accept(this);
                gone.complete(null);
            }
        }));
    }

    boolean covers(long address, long bytes) {
        return address >= handle && address - handle <= byteSize - bytes;
    }

    @Nullable
    Hold tryHold() {
        try {
            return new Hold(handle, owner.share());
        } catch (IllegalStateException closed) {
            return null;
        }
    }

    VendorDriver driver() {
        return driver;
    }

    CompletableFuture<@Nullable Void> deregistered() {
        return gone;
    }

    @Override
    public void close() {
        owner.close();
    }
}
