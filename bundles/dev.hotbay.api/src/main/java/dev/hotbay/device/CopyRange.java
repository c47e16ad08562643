package dev.hotbay.device;

/**
 * One range of a batched copy.
 *
 * @param sourceOffset where it starts in the source
 * @param targetOffset where it starts in the target
 * @param bytes its length, which may be zero
 * @since 1.1
 */
public record CopyRange(long sourceOffset, long targetOffset, long bytes) {}
