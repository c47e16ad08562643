package dev.hotbay.internal.cli;

import dev.hotbay.shared.text.ShareNames;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code load} that pass weights between processes. */
final class SharingOptions {
    @Option(
            names = "--share",
            paramLabel = "NAME",
            description = "Offers the weights to this user's other processes, and stays until it is stopped.")
    @Nullable
    String share;

    @Option(
            names = "--attach",
            paramLabel = "NAME",
            description = "Attaches weights that another process shares, in place of CHECKPOINT.")
    @Nullable
    String attach;

    /** Refuses now what would be refused only after a long load. */
    void check(boolean hasCheckpoint, boolean onRanks) {
        if (hasCheckpoint == (attach != null)) {
            throw new BadInputException((hasCheckpoint
                            ? "Give either CHECKPOINT or --attach NAME, and not both."
                            : "Missing required parameter: 'CHECKPOINT', or --attach NAME.")
                    + " See 'hotbay load --help'.");
        }
        if (onRanks && (share != null || attach != null)) {
            throw new BadInputException("--share and --attach work in one process, not on ranks. Run a command for each"
                    + " device, with a name for each.");
        }
        try {
            Stream.of(share, attach).filter(Objects::nonNull).forEach(ShareNames::check);
        } catch (IllegalArgumentException e) {
            throw new BadInputException(e);
        }
    }
}
