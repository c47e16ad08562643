package dev.hotbay.dlpack;

/** The two structs in which DLPack hands a tensor over. */
public enum Abi {
    /** {@code DLManagedTensorVersioned}, of DLPack 1.0 and later. */
    VERSIONED,
    /** {@code DLManagedTensor}, which has no version and cannot say that a tensor is read-only. */
    LEGACY
}
