package dev.hotbay.internal.cli;

import dev.hotbay.shared.folder.PrivateFolder;
import dev.hotbay.shared.text.ShareNames;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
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
        if (share != null && hasCheckpoint && isOffered(share)) {
            throw new BadInputException(
                    "Cannot share the weights as \"" + share + "\". Other memory has that name. Choose"
                            + " another, or attach to it, or wait until each of its holders has withdrawn the name.");
        }
    }

    /** Whether a live process offers the name. In doubt it says no, and leaves the verdict to the sharing itself. */
    private static boolean isOffered(String name) {
        try {
            Path folder = PrivateFolder.open(PrivateFolder.socketParent(), ShareNames.FOLDER);
            return ShareNames.socketsIn(folder).stream()
                    .anyMatch(socket -> ShareNames.nameOf(socket).equals(name) && listens(folder.resolve(socket)));
        } catch (IOException _) {
            return false;
        }
    }

    private static boolean listens(Path socket) {
        try (SocketChannel probe = SocketChannel.open(StandardProtocolFamily.UNIX)) {
            probe.configureBlocking(false);
            return probe.connect(UnixDomainSocketAddress.of(socket));
        } catch (IOException _) {
            return false;
        }
    }
}
