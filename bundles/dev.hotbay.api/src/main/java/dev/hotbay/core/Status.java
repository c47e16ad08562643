package dev.hotbay.core;

/**
 * Whether one driver or provider can serve on this machine.
 *
 * @param role what it is, such as {@code driver}, {@code collective}, {@code storage}, {@code engine} or {@code python};
 *     {@code bundle} for one that was deployed, or a driver that has gone. Later releases may add roles.
 * @param kind which one, such as {@code cuda} or {@code nccl}
 * @param available whether it can serve
 * @param detail what it offers and lacks, or why it is unavailable and what to do about that
 */
public record Status(String role, String kind, boolean available, String detail) {}
