package dev.hotbay.device;

/**
 * What one scope holds of one sort on one device. On a device that is gone, it is why the vendor's context still lives.
 *
 * @param device the device's id
 * @param state the device's state
 * @param scope the scope's name
 * @param what such as {@code buffer}, {@code tensor}, {@code stream}, {@code graph}, {@code export} or {@code queued work}
 * @param count how many
 * @param bytes their size together; views of the same bytes each count
 */
public record Holding(String device, DeviceState state, String scope, String what, long count, long bytes) {}
