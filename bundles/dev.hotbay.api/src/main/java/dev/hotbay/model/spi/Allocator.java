package dev.hotbay.model.spi;

import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Gives an engine memory that is charged to the model's scope. Any thread may call it, also from an upcall: it never
 * throws.
 *
 * <p>A library cannot fail safely at every allocation, so a block of up to 64 MiB past the quota is still granted. A
 * larger one is refused, as filling it could exhaust the machine. Either way Hotbay {@linkplain Runner#cancel()
 * cancels} the run before this call returns, and reports the quota as its failure. To make room, a call may first close
 * other, idle sessions on the same thread, so hold no lock across it that closing needs.
 */
@ProviderType
public interface Allocator {
    /**
     * Allocates memory of the session's {@linkplain SessionSpec#device() device}, without clearing it.
     *
     * @param bytes its length, which may be zero
     * @return the block; null, with the run cancelled, if it is refused or the machine cannot give that much
     */
    @Nullable
    Block allocate(long bytes);

    /**
     * Allocates host memory, also in an accelerator's session.
     *
     * @param bytes its length, which may be zero
     * @return as for {@link #allocate}
     */
    @Nullable
    Block allocateHost(long bytes);
}
