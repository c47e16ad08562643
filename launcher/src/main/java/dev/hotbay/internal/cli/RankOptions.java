package dev.hotbay.internal.cli;

import java.io.IOException;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The option of the commands that can run on several ranks. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields
final class RankOptions {
    private static final int NOT_GIVEN = Integer.MIN_VALUE;

    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(names = "--ranks", paramLabel = "N", description = "Runs in N processes on this machine.")
    int ranks = NOT_GIVEN;

    /** Whether this process is to start the ranks, and not to do the work itself. */
    boolean launches() {
        return ranks != NOT_GIVEN && !Ranks.isRank();
    }

    /** See {@link Ranks#launch}. */
    int launch(Ranks.Job job) throws IOException, InterruptedException {
        if (ranks < 1 || ranks > Ranks.MOST) {
            throw new BadInputException("--ranks must be from 1 to " + Ranks.MOST + ", not " + ranks + ".");
        }
        return Ranks.launch(ranks, command, job);
    }
}
