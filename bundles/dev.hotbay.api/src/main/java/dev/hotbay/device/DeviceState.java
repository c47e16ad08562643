package dev.hotbay.device;

/** Whether a device takes work. In every state, what is held on it can be closed. */
public enum DeviceState {
    /** It takes work. */
    READY,
    /** It had a fault that it cannot recover from, and refuses work. */
    LOST,
    /** Its driver has stopped. Memory that is still held stays valid. */
    GONE
}
