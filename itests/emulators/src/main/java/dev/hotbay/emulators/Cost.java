package dev.hotbay.emulators;

/** What a real library would spend, and a caller can avoid. The order is that of {@code emu_cost} in {@code emu.h}. */
public enum Cost {
    /** The host memory that Ascend's fills keep pinned now. */
    FILL_HOST_BYTES,
    /** The bytes so far that CUDA has copied between devices without peer access. */
    PEER_BYTES_THROUGH_HOST,
    /** The waits so far for an event that was not made to sleep. */
    SPINNING_WAITS
}
