package dev.hotbay.device.internal.driver;

/** What is built on a context, as far as its driver's leaving needs to know. */
public interface ManagedDevice {
    VendorContext context();

    /** New work is refused from now on. Queued work still has the driver. */
    void beginLeaving();

    boolean isIdle();

    /** The driver is out of reach. What is still held is freed by recorded calls. */
    void finishLeaving();
}
