package dev.hotbay.shared.driver;

/** What a vendor's error code means to the caller. */
public enum ErrorKind {
    /** There is not enough memory. */
    EXHAUSTED,
    /** The error sticks: the context is of no more use to this process. */
    LOST,
    /** The device, the driver or the ability is not there. */
    UNAVAILABLE,
    /** A capture was broken, or does not allow the call. */
    CAPTURE,
    /** Anything else. */
    OTHER
}
