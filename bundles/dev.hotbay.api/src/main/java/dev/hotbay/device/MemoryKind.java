package dev.hotbay.device;

/** Where memory is. */
public enum MemoryKind {
    /** On an accelerator. The host cannot address it. */
    DEVICE,
    /** On the host and page-locked, so that its device can copy it asynchronously. */
    PINNED,
    /** On the host, in ordinary pages. The host device allocates this kind. */
    HOST;

    /** {@return whether the host can read and write it at its address} */
    public boolean isHostAccessible() {
        return this != DEVICE;
    }
}
