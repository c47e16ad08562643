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
}
