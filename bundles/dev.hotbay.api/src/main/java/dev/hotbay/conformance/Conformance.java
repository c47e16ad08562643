package dev.hotbay.conformance;

import java.util.List;
import java.util.function.Consumer;
import org.osgi.annotation.versioning.ProviderType;

/** The conformance kit, as a service. It uses the public API and the drivers' SPI alone, so it runs on any device. */
@ProviderType
public interface Conformance {
    /**
     * Runs every check on one device, one after another. A check that fails or hangs does not stop the others, and
     * one that changes a setting restores it.
     *
     * @param deviceId the device, such as {@code cuda:0}
     * @param progress told of each result as it comes, on the calling thread
     * @return one result for each check, in the order run
     * @throws dev.hotbay.core.UnavailableException if there is no such device
     */
    List<Result> verify(String deviceId, Consumer<Result> progress);

    /**
     * {@return the name of every check, in the order that {@link #verify} runs them}
     *
     * @since 1.1
     */
    List<String> checkNames();

    /**
     * Runs one check on one device.
     *
     * @param deviceId the device, such as {@code cuda:0}
     * @param checkName one of {@link #checkNames()}
     * @return its result, with what a report needs
     * @throws dev.hotbay.core.UnavailableException if there is no such device
     * @throws IllegalArgumentException if there is no such check
     * @since 1.1
     */
    Evidence runCheck(String deviceId, String checkName);

    /**
     * What one run of a check showed.
     *
     * @since 1.1
     */
    @ProviderType
    interface Evidence {
        /** {@return how it ended} */
        Result result();

        /** {@return the streams, transport or library that its work went by; empty if it was skipped before any work} */
        String route();

        /** {@return where it failed, with the causes; empty unless it failed} */
        String stackTrace();
    }

    /**
     * How one check ended.
     *
     * @param device the device's id
     * @param name the check's name, such as {@code pinned.block-is-not-reused-during-its-upload}
     * @param outcome whether it passed
     * @param detail why it failed or was skipped, and the route that its work took
     */
    record Result(String device, String name, Outcome outcome, String detail) {}

    /** The ways a check can end. */
    enum Outcome {
        /** The behaviour is right. */
        PASSED,
        /** The behaviour is wrong, or the check did not end in time. */
        FAILED,
        /** The check needs an ability or a service that is absent. */
        SKIPPED
    }
}
