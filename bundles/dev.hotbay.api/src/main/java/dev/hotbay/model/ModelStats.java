package dev.hotbay.model;

import java.util.Optional;
import org.osgi.annotation.versioning.ProviderType;

/** A model at one moment. It does not change afterwards. */
@ProviderType
public interface ModelStats {
    /** {@return its name} */
    String name();

    /** {@return its device's id} */
    String device();

    /** {@return its scope's name} */
    String scope();

    /** {@return the kind and revision of the engine that has it loaded, such as {@code onnx 1.1.0}; empty if evicted} */
    Optional<String> engine();

    /** {@return 1 when it is opened, and one more for each replacement} */
    long generation();

    /** {@return the bytes that the engine has allocated for it, without its outputs and shared weights} */
    long bytes();

    /** {@return how many runs have ended, well or badly} */
    long runs();

    /** {@return how many runs failed, timed out or were cancelled} */
    long failures();

    /** {@return how often it has been evicted} */
    long evictions();

    /** {@return why its latest replacement or reload failed, until one succeeds} */
    Optional<String> problem();
}
