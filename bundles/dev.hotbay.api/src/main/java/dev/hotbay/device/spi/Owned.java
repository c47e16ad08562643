package dev.hotbay.device.spi;

/**
 * A native object that a driver has made, with the way to release it.
 *
 * @param handle an address or a vendor's handle, which the driver's next revision must read alike
 * @param release runs once, on any thread, after all work on the object has ended, and perhaps long after the driver
 *     has been uninstalled. So it should be a recorded call of {@code dev.hotbay.ffm}, which needs none of the driver's
 *     classes; anything else keeps the driver's class loader alive until then.
 */
public record Owned(long handle, Runnable release) {}
