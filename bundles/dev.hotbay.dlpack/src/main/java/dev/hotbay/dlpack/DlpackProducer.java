package dev.hotbay.dlpack;

import org.osgi.annotation.versioning.ConsumerType;

/** Something that lends its memory to a DLPack consumer. */
@ConsumerType
public interface DlpackProducer {
    /** {@return where the memory is} */
    DlDevice dlpackDevice();

    /**
     * Exports the memory without copying it. It stays valid until the export's deleter is called.
     *
     * @param abi the struct that the consumer reads
     * @return the export, which the caller must close, move or detach
     * @throws DlpackException if that struct cannot describe the memory
     */
    ManagedTensor toDlpack(Abi abi);

    /**
     * Exports the memory to a consumer that will use it on a stream, which waits for the producer's pending work on it.
     * A producer that queues no work need not implement this. The handle is trusted.
     *
     * @param abi the struct that the consumer reads
     * @param stream the vendor's handle of a stream on {@link #dlpackDevice()}, which must outlive the export
     * @return the export, which the caller must close, move or detach
     * @throws DlpackException if that struct cannot describe the memory
     * @since 1.1
     */
    default ManagedTensor toDlpackUnchecked(Abi abi, long stream) {
        return toDlpack(abi);
    }
}
