package dev.hotbay.collective.internal.bootstrap;

import dev.hotbay.collective.Membership;
import dev.hotbay.shared.settings.Settings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;

/**
 * The bundle's settings, as a communicator is formed with them.
 *
 * @param transport the one that must serve; empty to choose the best
 */
public record CollectiveSettings(
        Duration timeout, String transport, boolean fallback, boolean checkAgreement, Path rendezvousFolder) {
    private static final String AUTOMATIC = "auto";

    /** Reads and checks them. */
    public static CollectiveSettings of(Settings settings) {
        Duration timeout = settings.duration("timeout");
        if (!timeout.isPositive()) {
            throw new IllegalArgumentException("The setting timeout must be above zero.");
        }
        return new CollectiveSettings(
                timeout,
                transportName(settings.text("transport")),
                settings.flag("fallback"),
                settings.flag("check_agreement"),
                settings.path("rendezvous_folder").orElseGet(() -> Path.of(System.getProperty("java.io.tmpdir"))));
    }

    /** With what a membership overrides. */
    public CollectiveSettings with(Membership membership) {
        return new CollectiveSettings(
                membership.timeout().orElse(timeout),
                membership.transport().map(CollectiveSettings::transportName).orElse(transport),
                fallback,
                checkAgreement,
                rendezvousFolder);
    }

    /** With another time-out. */
    public CollectiveSettings with(Duration limit) {
        return new CollectiveSettings(limit, transport, fallback, checkAgreement, rendezvousFolder);
    }

    private static String transportName(String text) {
        String name = text.strip().toLowerCase(Locale.ROOT);
        return name.equals(AUTOMATIC) ? "" : name;
    }
}
