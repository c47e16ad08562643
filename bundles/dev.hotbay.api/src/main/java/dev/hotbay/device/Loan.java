package dev.hotbay.device;

import dev.hotbay.core.Leasable;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Host memory lent to another library, such as ONNX Runtime, DJL or Arrow. The bytes stay valid until the loan is
 * closed, whatever becomes of their buffer, scope or driver. Any thread may use it.
 *
 * <p>Native code may have kept the address, so a loan that is dropped unclosed is reported and never reclaimed.
 *
 * @since 1.1
 */
@ProviderType
public interface Loan extends Leasable, AutoCloseable {
    /**
     * Views the bytes as a direct buffer, with a position and limit of its own.
     *
     * @return a buffer in native byte order, read-only if the memory is
     * @throws IllegalStateException if this is closed, or too long for a {@link ByteBuffer}; borrow a slice then
     */
    ByteBuffer byteBuffer();

    /** {@return the bytes as a segment, read-only if the memory is} */
    MemorySegment segment();

    /** Lets go of the bytes. Close the borrower first: Java's access throws afterwards, but native code's cannot. */
    @Override
    void close();
}
