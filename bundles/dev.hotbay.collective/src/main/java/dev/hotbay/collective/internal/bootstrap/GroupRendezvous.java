package dev.hotbay.collective.internal.bootstrap;

import dev.hotbay.collective.CollectiveException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One group's rendezvous inside the rounds of a communicator that splits. Groups need different numbers of rounds, so a
 * rank that has finished, failed or stayed out goes on saying so until all have. That keeps the parent in step.
 */
final class GroupRendezvous implements Rendezvous {
    private static final String MESSAGE = "+";
    private static final String FINISHED = ".";
    private static final String FAILED = "!";

    private final Rendezvous parent;
    private final List<Integer> members;
    private boolean parentFailed;

    /** @param members the group's ranks in the parent, in their new order */
    GroupRendezvous(Rendezvous parent, List<Integer> members) {
        this.parent = parent;
        this.members = members;
    }

    @Override
    public List<String> exchange(String message) {
        List<String> all = round(MESSAGE + message);
        requireNoFailure(all);
        return members.stream().map(peer -> all.get(peer).substring(1)).toList();
    }

    /** Waits for all groups. Throws if this rank has not failed, but another of its group has. */
    void finish(@Nullable Throwable failure) {
        if (parentFailed) {
            return;
        }
        String own = failure == null ? FINISHED : FAILED + failure.getMessage();
        List<String> all;
        do {
            all = round(own);
        } while (all.stream().anyMatch(message -> message.startsWith(MESSAGE)));
        if (failure == null) {
            requireNoFailure(all);
        }
    }

    private List<String> round(String own) {
        parentFailed = true;
        List<String> all = parent.exchange(own);
        parentFailed = false;
        return all;
    }

    private void requireNoFailure(List<String> all) {
        for (int peer : members) {
            if (all.get(peer).startsWith(FAILED)) {
                throw new CollectiveException("Rank " + peer + " could not join its group of the split. "
                        + all.get(peer).substring(1));
            }
        }
    }
}
