package dev.hotbay.collective.internal.bootstrap;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.CollectiveProvider.Reach;
import dev.hotbay.shared.text.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Selects the transport from the ranks' {@link RankInfo} alone, so all ranks reach the same one, or the same error. */
public final class TransportSelector {
    private TransportSelector() {}

    /**
     * The outcome.
     *
     * @param provider null for a single rank that needs none
     * @param isFallback whether a better path was wanted
     */
    public record Selection(@Nullable CollectiveProvider provider, boolean isFallback, String reason) {}

    static Selection select(List<CollectiveProvider> providers, List<RankInfo> ranks) {
        requireAlike(ranks);
        String required = ranks.getFirst().requiredTransport();
        if (!required.isEmpty()) {
            return required(required, providers, ranks);
        }
        boolean onHost = ranks.stream().allMatch(rank -> rank.deviceKind().equals(RankInfo.HOST));
        List<String> obstacles = new ArrayList<>();
        CollectiveProvider vendor = onHost ? null : findVendor(providers, ranks, obstacles);
        if (vendor != null) {
            return new Selection(vendor, false, "Every rank has " + vendor.name() + " and a device of its own.");
        }
        if (ranks.size() == 1) {
            return new Selection(null, false, "A single rank needs no transport.");
        }
        Selection selection = throughHost(providers, ranks, onHost, obstacles);
        if (selection.isFallback && !ranks.stream().allMatch(RankInfo::mayFallBack)) {
            throw new CollectiveException("collective.fallback is false, which forbids this path: " + selection.reason);
        }
        return selection;
    }

    private static void requireAlike(List<RankInfo> ranks) {
        RankInfo first = ranks.getFirst();
        for (int rank = 1; rank < ranks.size(); rank++) {
            RankInfo other = ranks.get(rank);
            if (other.size() != first.size() || !other.requiredTransport().equals(first.requiredTransport())) {
                throw new CollectiveException("The ranks disagree: rank 0 expects " + expectation(first) + ", but rank "
                        + rank + " expects " + expectation(other) + ".");
            }
        }
    }

    private static String expectation(RankInfo rank) {
        String transport = rank.requiredTransport();
        return rank.size() + " ranks on " + (transport.isEmpty() ? "any transport" : transport);
    }

    /** A vendor's transport is tried even on a shared device, as some can be told to accept that. */
    private static Selection required(String name, List<CollectiveProvider> providers, List<RankInfo> ranks) {
        CollectiveProvider provider = providers.stream()
                .filter(candidate -> candidate.name().equals(name))
                .findFirst()
                .orElse(null);
        String obstacle = provider == null ? missingOnSomeRank(name, ranks) : obstacle(provider, ranks);
        if (provider == null || !obstacle.isEmpty()) {
            throw new CollectiveException("The transport " + Text.printable(name) + " was asked for, but " + obstacle);
        }
        return new Selection(provider, false, "The transport " + name + " was asked for.");
    }

    private static @Nullable CollectiveProvider findVendor(
            List<CollectiveProvider> providers, List<RankInfo> ranks, List<String> obstacles) {
        String kind = ranks.getFirst().deviceKind();
        Map<List<String>, Integer> users = new HashMap<>();
        for (int rank = 0; rank < ranks.size(); rank++) {
            RankInfo info = ranks.get(rank);
            Integer earlier = users.putIfAbsent(List.of(info.machine(), info.accelerator()), rank);
            if (!info.deviceKind().equals(kind)) {
                obstacles.add("rank 0 is on " + kind + " and rank " + rank + " on " + info.deviceKind() + ".");
                return null;
            }
            if (earlier != null && !kind.equals(RankInfo.HOST)) {
                obstacles.add("ranks " + earlier + " and " + rank + " share one device.");
                return null;
            }
        }
        return first(providers, kind, ranks, obstacles);
    }

    private static Selection throughHost(
            List<CollectiveProvider> providers, List<RankInfo> ranks, boolean onHost, List<String> whyStaged) {
        List<String> obstacles = new ArrayList<>();
        CollectiveProvider provider = first(providers, RankInfo.HOST, ranks, obstacles);
        if (provider == null) {
            throw new CollectiveException("No transport can join these " + ranks.size() + " ranks: "
                    + String.join(" ", whyStaged) + (onHost ? "" : " ") + String.join(" ", obstacles));
        }
        boolean detour = onOneMachine(ranks) && provider.reach() != Reach.MACHINE;
        String reason = onOneMachine(ranks) ? "All ranks are on one machine" : "The ranks are on several machines";
        reason += detour ? ", but shared memory is not available: " + String.join(" ", obstacles) : ".";
        if (!onHost) {
            reason = "Device tensors are staged through the host, since " + String.join(" ", whyStaged) + " " + reason;
        }
        return new Selection(provider, detour || !onHost, reason.strip());
    }

    /** The first provider that serves all ranks: one for a single machine before one that reaches further. */
    private static @Nullable CollectiveProvider first(
            List<CollectiveProvider> providers, String kind, List<RankInfo> ranks, List<String> obstacles) {
        List<CollectiveProvider> candidates = providers.stream()
                .filter(provider -> provider.deviceKind().equals(kind))
                .sorted(Comparator.comparing(CollectiveProvider::reach).thenComparing(CollectiveProvider::name))
                .toList();
        if (candidates.isEmpty()) {
            obstacles.add("no transport for " + kind + " memory is installed.");
        }
        for (CollectiveProvider provider : candidates) {
            String obstacle = obstacle(provider, ranks);
            if (obstacle.isEmpty()) {
                return provider;
            }
            obstacles.add(obstacle);
        }
        return null;
    }

    private static String obstacle(CollectiveProvider provider, List<RankInfo> ranks) {
        if (provider.reach() == Reach.MACHINE && !onOneMachine(ranks)) {
            return provider.name() + " cannot join ranks on several machines; start them with mpirun.";
        }
        return missingOnSomeRank(provider.name(), ranks);
    }

    private static String missingOnSomeRank(String name, List<RankInfo> ranks) {
        for (int rank = 0; rank < ranks.size(); rank++) {
            String obstacle = ranks.get(rank).providers().getOrDefault(name, "it is not installed");
            if (!obstacle.isEmpty()) {
                return Text.printable(name) + " cannot serve rank " + rank + ": " + obstacle
                        + (obstacle.endsWith(".") ? "" : ".");
            }
        }
        return "";
    }

    private static boolean onOneMachine(List<RankInfo> ranks) {
        return ranks.stream().map(RankInfo::machine).distinct().count() == 1;
    }
}
