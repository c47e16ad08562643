package dev.hotbay.emulators;

/** What an emulator counts while it is alive. The order is that of {@code emu_tally} in {@code emu.h}. */
public enum Live {
    /** Retains of primary contexts, and contexts that were created. HIP has none. */
    CONTEXTS,
    DEVICE_BLOCKS,
    DEVICE_BYTES,
    PINNED_BLOCKS,
    /** Allocated, registered and physical host memory together. */
    PINNED_BYTES,
    HOST_REGISTRATIONS,
    ADDRESS_RANGES,
    PHYSICAL_BLOCKS,
    STREAMS,
    EVENTS,
    /** Open captures, graphs and executable graphs. */
    GRAPHS,
    MODULES,
    COMMUNICATORS,
    /** Opens of the direct storage driver that have not been closed. */
    FILE_DRIVERS,
    FILE_HANDLES,
    FILE_BUFFERS,
    FILE_STREAMS
}
