package dev.hotbay.device.spi;

/** The direction of a copy. Host memory may or may not be pinned. */
public enum CopyKind {
    /** Between two places on the host. A device whose memory the host can address gets this kind alone, and no other gets it. */
    HOST_TO_HOST,
    /** An upload. */
    HOST_TO_DEVICE,
    /** A download. */
    DEVICE_TO_HOST,
    /** Within one device. */
    DEVICE_TO_DEVICE
}
