package dev.hotbay.core;

import java.util.Optional;

/**
 * What an allocation or a reservation lacks.
 *
 * @param bytes how many more it needs under the quota; for a full device, its whole size
 * @param device the id of the device that is full; empty if it is the scope's quota, which memory on any device relieves
 * @since 1.1
 */
public record Shortage(long bytes, Optional<String> device) {}
