package dev.hotbay.emulators;

/** A number that changes how an emulator behaves. The order is that of {@code emu_knob} in {@code emu.h}. */
public enum Knob {
    /** How many devices there are, from 0 to 8. It starts at {@code HOTBAY_EMULATOR_DEVICES}, or 4. */
    DEVICES,
    /** The memory of each device. It starts at {@code HOTBAY_EMULATOR_DEVICE_BYTES}, or 16 GiB. */
    DEVICE_BYTES,
    /** The most host memory that can be pinned. It starts at 64 GiB. */
    PINNED_LIMIT,
    /** A pause before each piece of queued work, which widens races. */
    DELAY_MICROS,
    /** With 1, fills and event calls do nothing, and no call is counted or failed: for measuring a call's cost. */
    HOLLOW,
    /** With 1, HIP behaves as 6.3 and AscendCL as CANN 8.5, where those differ from later releases. */
    OLD_RELEASE,
    /** With 1, the Ascend chip refuses every call about captures. */
    NO_GRAPHS,
    /** The most records of events that an Ascend chip can have pending; 0 is no limit. */
    EVENT_LIMIT,
    /** With 1, physical blocks cannot be made on the host, though their granularity can be asked. */
    NO_HOST_VIRTUAL_MEMORY,
    /** With 1, no device can reach another's memory. */
    NO_PEER_ACCESS,
    /** The asynchronous error that every communicator reports. */
    ASYNC_ERROR,
    /** The most bytes that one direct read or write moves; 0 is no limit. */
    TRANSFER_LIMIT,
    /** Fails each direct read or write when it runs: a vendor code above 5000, or else an {@code errno}. */
    TRANSFER_ERROR,
    /** With 1, cuFile has no nvidia-fs: it shows no direct path, and moves 1 MiB at a time, one call after another. */
    NO_NVIDIA_FS,
    /** With 1, cuFile has no {@code cufile.json}: its asynchronous calls succeed and move nothing. */
    NO_CUFILE_JSON,
    /** With 1, a file that was opened without {@code O_DIRECT} is refused at registration. */
    NEEDS_O_DIRECT
}
