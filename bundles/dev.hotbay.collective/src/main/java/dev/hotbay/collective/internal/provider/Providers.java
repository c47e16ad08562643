package dev.hotbay.collective.internal.provider;

import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.core.Status;
import dev.hotbay.shared.leaving.LeavingBundles;
import dev.hotbay.shared.revision.Revisions;
import dev.hotbay.shared.revision.Revisions.Candidate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.osgi.framework.Version;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Puts the best revision of each provider to work, and passes the open communicators to it. One that cannot be passed on
 * stays with its revision for as long as that is installed. Any thread may call; the monitor orders the changes.
 */
public final class Providers {
    private static final Logger LOG = LoggerFactory.getLogger(Providers.class);
    private static final String ROLE = "collective";

    private final Revisions<CollectiveProvider> installed = new Revisions<>(this::isServing);
    private final Map<String, CollectiveProvider> serving = new ConcurrentHashMap<>();
    private final Set<TransportLink> links = ConcurrentHashMap.newKeySet();

    /** Adds a revision, which takes over if it is the best. */
    public synchronized void add(CollectiveProvider provider, Version version) {
        installed.add(provider, provider.name(), version);
        choose(provider.name());
    }

    /** Removes a revision, and returns the links that no other could take over. */
    public synchronized List<TransportLink> remove(CollectiveProvider provider) {
        Candidate<CollectiveProvider> gone = installed.find(provider::equals).orElse(null);
        if (gone == null) {
            return List.of();
        }
        installed.remove(gone);
        serving.remove(gone.kind(), provider);
        choose(gone.kind());
        if (serving.containsKey(gone.kind())) {
            LeavingBundles.loadAllClasses(provider.getClass());
        }
        List<TransportLink> stranded = new ArrayList<>();
        String reason = "";
        for (TransportLink link : linksOf(provider)) {
            Optional<String> obstacle = moveToAnyRevision(link);
            if (obstacle.isPresent()) {
                stranded.add(link);
                reason = obstacle.get();
            }
        }
        if (!stranded.isEmpty() && !LeavingBundles.isFrameworkStopping()) {
            LOG.warn(
                    "The {} transport {} has stopped, and {} with it. {} Form new ones once a transport is there.",
                    gone.kind(),
                    gone.version(),
                    communicators(stranded.size()),
                    reason);
        }
        return stranded;
    }

    /** Follows a new link through upgrades, also one made while it formed. Says whether any revision serves it. */
    public synchronized boolean track(TransportLink link) {
        links.add(link);
        CollectiveProvider maker = link.current().provider();
        if (installed.find(maker::equals).isEmpty()) {
            return moveToAnyRevision(link).isEmpty();
        }
        CollectiveProvider best = serving.get(link.name());
        if (best != null && !best.equals(maker)) {
            link.moveTo(best);
        }
        return true;
    }

    /** Forgets a link that is closed. */
    public void forget(TransportLink link) {
        links.remove(link);
    }

    /**
     * One revision of each provider: the one that serves, or else the newest, which can say why it does not. It waits for
     * a change to end, since in the middle of one none serves, and a route that is chosen then is for good.
     */
    public synchronized List<CollectiveProvider> current() {
        return installed.kinds().stream()
                .flatMap(name -> bestFirst(name).limit(1))
                .map(Candidate::provider)
                .toList();
    }

    /** Whether any revision passes a test. */
    public boolean any(Predicate<CollectiveProvider> test) {
        return installed.find(test).isPresent();
    }

    /** Has every revision look for its library again. */
    public void rescan() {
        installed.all().forEach(each -> each.provider().rescan());
        installed.kinds().forEach(this::choose);
    }

    /** Gives the refused revisions of a provider another chance. */
    public synchronized void choose(String name) {
        CollectiveProvider before = serving.get(name);
        // A lone revision is not asked, which would load a library that nobody may need.
        boolean contested = bestFirst(name).count() > 1;
        if (contested && before != null && whyUnavailable(before).isPresent()) {
            serving.remove(name);
        }
        installed.forgetRefusals(name);
        installed.choose(name, candidate -> tryToServe(candidate, contested));
        Candidate<CollectiveProvider> best = installed.best(name);
        if (best != null && !best.provider().equals(before)) {
            passLinksTo(best);
        }
    }

    /** One status for each provider. It loads their libraries. */
    public synchronized List<Status> status() {
        return installed.kinds().stream().map(this::status).toList();
    }

    /** Whether another revision serves because this one does not work. */
    public synchronized boolean hasRefused(Object provider) {
        return installed.hasRefused(provider::equals);
    }

    static String reasonOf(Throwable failure) {
        return Objects.requireNonNullElseGet(failure.getMessage(), failure::toString);
    }

    private Status status(String name) {
        if (!serving.containsKey(name)) {
            choose(name);
        }
        Candidate<CollectiveProvider> best = bestFirst(name).findFirst().orElseThrow();
        return whyUnavailable(best.provider())
                .map(reason -> new Status(ROLE, name, false, "Revision " + best.version() + " cannot serve. " + reason))
                .orElseGet(() -> installed.status(ROLE, name, this::details));
    }

    private List<String> details(CollectiveProvider provider) {
        String offer = provider.describe();
        List<String> sentences = new ArrayList<>(List.of(offer.endsWith(".") ? offer : offer + "."));
        bestFirst(provider.name()).skip(1).forEach(other -> {
            int kept = linksOf(other.provider()).size();
            if (kept > 0) {
                sentences.add("Removing revision " + other.version() + " would stop " + communicators(kept) + ".");
            }
        });
        return sentences;
    }

    private void tryToServe(Candidate<CollectiveProvider> candidate, boolean contested) {
        Optional<String> obstacle = contested ? whyUnavailable(candidate.provider()) : Optional.empty();
        if (obstacle.isEmpty()) {
            serving.put(candidate.kind(), candidate.provider());
            return;
        }
        candidate.refuse(obstacle.get());
        if (serving.containsKey(candidate.kind())) {
            LOG.warn("The {} transport {} cannot take over. {}", candidate.kind(), candidate.version(), obstacle.get());
        }
    }

    private void passLinksTo(Candidate<CollectiveProvider> best) {
        List<TransportLink> behind = links.stream()
                .filter(link ->
                        link.name().equals(best.kind()) && !best.provider().equals(link.provider()))
                .toList();
        if (behind.isEmpty() || whyUnavailable(best.provider()).isPresent()) {
            return;
        }
        List<String> obstacles = behind.stream()
                .flatMap(link -> link.moveTo(best.provider()).stream())
                .toList();
        if (obstacles.isEmpty()) {
            LOG.info(
                    "The {} transport {} has taken over {}.",
                    best.kind(),
                    best.version(),
                    communicators(behind.size()));
        } else {
            LOG.warn(
                    "The {} transport {} serves new communicators, but {} will stop with the old revision. {}",
                    best.kind(),
                    best.version(),
                    communicators(obstacles.size()),
                    obstacles.getFirst());
        }
    }

    /** Returns why the best revision could not take it, if none could. */
    private Optional<String> moveToAnyRevision(TransportLink link) {
        List<String> obstacles = new ArrayList<>();
        for (Candidate<CollectiveProvider> other : bestFirst(link.name()).toList()) {
            Optional<String> obstacle = whyUnavailable(other.provider()).or(() -> link.moveTo(other.provider()));
            if (obstacle.isEmpty()) {
                return obstacle;
            }
            obstacles.add(obstacle.get());
        }
        return Optional.of(obstacles.isEmpty() ? "No other revision is installed." : obstacles.getFirst());
    }

    private Stream<Candidate<CollectiveProvider>> bestFirst(String name) {
        CollectiveProvider best = serving.get(name);
        return installed.all().stream()
                .filter(each -> each.kind().equals(name))
                .sorted(Comparator.comparing((Candidate<CollectiveProvider> each) ->
                                each.provider().equals(best))
                        .thenComparing(Candidate::version)
                        .reversed());
    }

    private List<TransportLink> linksOf(CollectiveProvider provider) {
        return links.stream().filter(link -> provider.equals(link.provider())).toList();
    }

    private boolean isServing(CollectiveProvider provider) {
        return serving.containsValue(provider);
    }

    /** A revision that throws, against its contract, is one that does not work. */
    private static Optional<String> whyUnavailable(CollectiveProvider provider) {
        try {
            return provider.whyUnavailable();
        } catch (RuntimeException | LinkageError e) {
            return Optional.of(reasonOf(e));
        }
    }

    private static String communicators(int count) {
        return count == 1 ? "1 communicator" : count + " communicators";
    }
}
