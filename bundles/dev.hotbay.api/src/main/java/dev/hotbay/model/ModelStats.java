package dev.hotbay.model;

import java.util.Optional;

/**
 * A model at one moment.
 *
 * @param name its name
 * @param device its device's id
 * @param scope its scope's name
 * @param engine the kind and revision of the engine that has it loaded, such as {@code onnx 1.1.0}; empty while it is
 *     evicted
 * @param generation 1 when it is opened, and one more for each replacement
 * @param bytes what the engine has allocated for it, without its outputs and shared weights
 * @param runs how many runs have ended, well or badly
 * @param failures how many of those failed, timed out or were cancelled
 * @param evictions how often it has been evicted
 * @param problem why its latest replacement or reload failed, until one succeeds
 */
public record ModelStats(
        String name,
        String device,
        String scope,
        Optional<String> engine,
        long generation,
        long bytes,
        long runs,
        long failures,
        long evictions,
        Optional<String> problem) {}
