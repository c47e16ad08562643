package dev.hotbay.collective.internal;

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

/**
 * The transport that a set of ranks uses. It follows from their greetings alone, so all ranks reach the same one, or
 * the same error.
 *
 * @param provider null for a single rank that needs none
 * @param isFallback whether a better path was wanted
 */
record Choice(@Nullable CollectiveProvider provider, boolean isFallback, String reason) {
    static Choice among(List<CollectiveProvider> providers, List<Greeting> ranks) {
        requireAlike(ranks);
        String required = ranks.getFirst().requiredTransport();
        if (!required.isEmpty()) {
            return required(required, providers, ranks);
        }
        boolean onHost = ranks.stream().allMatch(rank -> rank.deviceKind().equals(Greeting.HOST));
        List<String> obstacles = new ArrayList<>();
        CollectiveProvider vendor = onHost ? null : findVendor(providers, ranks, obstacles);
        if (vendor != null) {
            return new Choice(vendor, false, "Every rank has " + vendor.name() + " and a device of its own.");
        }
        if (ranks.size() == 1) {
            return new Choice(null, false, "A single rank needs no transport.");
        }
        Choice choice = throughHost(providers, ranks, onHost, obstacles);
        if (choice.isFallback && !ranks.stream().allMatch(Greeting::mayFallBack)) {
            throw new CollectiveException("collective.fallback is false, which forbids this path: " + choice.reason);
        }
        return choice;
    }

    private static void requireAlike(List<Greeting> ranks) {
        Greeting first = ranks.getFirst();
        for (int rank = 1; rank < ranks.size(); rank++) {
            Greeting other = ranks.get(rank);
            if (other.size() != first.size() || !other.requiredTransport().equals(first.requiredTransport())) {
                throw new CollectiveException("The ranks disagree: rank 0 expects " + expectation(first) + ", but rank "
                        + rank + " expects " + expectation(other) + ".");
            }
        }
    }

    private static String expectation(Greeting rank) {
        String transport = rank.requiredTransport();
        return rank.size() + " ranks on " + (transport.isEmpty() ? "any transport" : transport);
    }

    /** A vendor's transport is tried even on a shared device, as some can be told to accept that. */
    private static Choice required(String name, List<CollectiveProvider> providers, List<Greeting> ranks) {
        CollectiveProvider provider = providers.stream()
                .filter(candidate -> candidate.name().equals(name))
                .findFirst()
                .orElse(null);
        String obstacle = provider == null ? missingOnSomeRank(name, ranks) : obstacle(provider, ranks);
        if (provider == null || !obstacle.isEmpty()) {
            throw new CollectiveException("The transport " + Text.printable(name) + " was asked for, but " + obstacle);
        }
        return new Choice(provider, false, "The transport " + name + " was asked for.");
    }

    private static @Nullable CollectiveProvider findVendor(
            List<CollectiveProvider> providers, List<Greeting> ranks, List<String> obstacles) {
        String kind = ranks.getFirst().deviceKind();
        Map<List<String>, Integer> users = new HashMap<>();
        for (int rank = 0; rank < ranks.size(); rank++) {
            Greeting greeting = ranks.get(rank);
            Integer earlier = users.putIfAbsent(List.of(greeting.machine(), greeting.accelerator()), rank);
            if (!greeting.deviceKind().equals(kind)) {
                obstacles.add("rank 0 is on " + kind + " and rank " + rank + " on " + greeting.deviceKind() + ".");
                return null;
            }
            if (earlier != null && !kind.equals(Greeting.HOST)) {
                obstacles.add("ranks " + earlier + " and " + rank + " share one device.");
                return null;
            }
        }
        return first(providers, kind, ranks, obstacles);
    }

    private static Choice throughHost(
            List<CollectiveProvider> providers, List<Greeting> ranks, boolean onHost, List<String> whyStaged) {
        List<String> obstacles = new ArrayList<>();
        CollectiveProvider provider = first(providers, Greeting.HOST, ranks, obstacles);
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
        return new Choice(provider, detour || !onHost, reason.strip());
    }

    /** The first provider that serves all ranks: one for a single machine before one that reaches further. */
    private static @Nullable CollectiveProvider first(
            List<CollectiveProvider> providers, String kind, List<Greeting> ranks, List<String> obstacles) {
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

    private static String obstacle(CollectiveProvider provider, List<Greeting> ranks) {
        if (provider.reach() == Reach.MACHINE && !onOneMachine(ranks)) {
            return provider.name() + " cannot join ranks on several machines; start them with mpirun.";
        }
        return missingOnSomeRank(provider.name(), ranks);
    }

    private static String missingOnSomeRank(String name, List<Greeting> ranks) {
        for (int rank = 0; rank < ranks.size(); rank++) {
            String obstacle = ranks.get(rank).providers().getOrDefault(name, "it is not installed");
            if (!obstacle.isEmpty()) {
                return Text.printable(name) + " cannot serve rank " + rank + ": " + obstacle
                        + (obstacle.endsWith(".") ? "" : ".");
            }
        }
        return "";
    }

    private static boolean onOneMachine(List<Greeting> ranks) {
        return ranks.stream().map(Greeting::machine).distinct().count() == 1;
    }
}
