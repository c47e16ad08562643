package dev.hotbay.shared.revision;

import dev.hotbay.core.Status;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Version;

/**
 * The installed revisions of some providers. Of each kind, the highest version that works serves; among equal
 * versions, the one that serves stays.
 *
 * <p>It decides, and its owner does the handing over. Any thread may call, and it holds no lock of its own.
 *
 * @param <T> the provider
 */
public final class Revisions<T> {
    private final List<Candidate<T>> installed = new CopyOnWriteArrayList<>();
    private final Predicate<T> isServing;
    private final AtomicLong forgettings = new AtomicLong();

    public Revisions(Predicate<T> isServing) {
        this.isServing = isServing;
    }

    public void add(T provider, String kind, Version version) {
        installed.add(new Candidate<>(provider, kind, version));
    }

    /** Says whether it was installed. */
    public boolean remove(Candidate<T> candidate) {
        return installed.remove(candidate);
    }

    public Optional<Candidate<T>> find(Predicate<T> wanted) {
        return installed.stream().filter(each -> wanted.test(each.provider)).findFirst();
    }

    public List<Candidate<T>> all() {
        return List.copyOf(installed);
    }

    public List<String> kinds() {
        return installed.stream().map(Candidate::kind).distinct().sorted().toList();
    }

    /** The one that should serve, unless all have been refused. */
    public @Nullable Candidate<T> best(String kind) {
        return newestFirst(kind).stream()
                .filter(each -> each.serving || each.candidate.refusal == null)
                .map(Ranked::candidate)
                .findFirst()
                .orElse(null);
    }

    /**
     * Tries candidates from the best down, until the best serves or none is left.
     *
     * @param tryToServe makes a candidate serve, or {@linkplain Candidate#refuse refuses} it, or finds that another has
     *     become the best meanwhile
     */
    public void choose(String kind, Consumer<Candidate<T>> tryToServe) {
        for (Candidate<T> best = best(kind); best != null && !isServing.test(best.provider); best = best(kind)) {
            long before = forgettings.get();
            tryToServe.accept(best);
            if (forgettings.get() != before) { // What it was refused for may have changed during the try.
                best.refusal = null;
            }
        }
    }

    /** Gives refused revisions another chance, as a library may have arrived or the serving one may have left. */
    public void forgetRefusals(String kind) {
        forgettings.incrementAndGet();
        installed.stream().filter(each -> each.kind.equals(kind)).forEach(each -> each.refusal = null);
    }

    /**
     * Says which revision serves, and why each other one does not.
     *
     * @param details sentences about the one that serves
     */
    public Status status(String role, String kind, Function<T, List<String>> details) {
        List<Ranked<T>> revisions = newestFirst(kind);
        boolean available = revisions.stream().anyMatch(Ranked::serving);
        List<String> sentences = new ArrayList<>();
        for (Ranked<T> each : revisions) {
            String name = "Revision " + each.candidate.version;
            String refusal = each.candidate.refusal;
            if (each.serving) {
                sentences.addFirst(name + " is serving.");
                sentences.addAll(details.apply(each.candidate.provider));
            } else if (refusal == null) {
                sentences.add(name + " is on standby.");
            } else if (available) {
                sentences.add(name + " was refused. " + refusal);
            } else {
                sentences.addAll(List.of(name + " cannot serve.", refusal));
            }
        }
        return new Status(
                role,
                kind,
                available,
                String.join(" ", sentences.stream().distinct().toList()));
    }

    /** Whether a provider has been refused, and another revision of its kind serves in its place. */
    public boolean hasRefused(Predicate<T> provider) {
        return find(provider)
                .filter(candidate -> candidate.refusal != null && !isServing.test(candidate.provider))
                .filter(candidate -> newestFirst(candidate.kind).stream().anyMatch(Ranked::serving))
                .isPresent();
    }

    /** Asks once who serves, since that may change during the sort. */
    private List<Ranked<T>> newestFirst(String kind) {
        return installed.stream()
                .filter(each -> each.kind.equals(kind))
                .map(each -> new Ranked<>(each, isServing.test(each.provider)))
                .sorted(Comparator.comparing((Ranked<T> each) -> each.candidate.version)
                        .thenComparing(Ranked::serving)
                        .reversed())
                .toList();
    }

    private record Ranked<T>(Candidate<T> candidate, boolean serving) {}

    /** One installed revision. */
    public static final class Candidate<T> {
        private final T provider;
        private final String kind;
        private final Version version;
        private volatile @Nullable String refusal;

        private Candidate(T provider, String kind, Version version) {
            this.provider = provider;
            this.kind = kind;
            this.version = version;
        }

        public T provider() {
            return provider;
        }

        public String kind() {
            return kind;
        }

        public Version version() {
            return version;
        }

        public boolean isRefused() {
            return refusal != null;
        }

        /** Passes it over until refusals are forgotten. The reason is whole sentences, with the remedy. */
        public void refuse(String reason) {
            refusal = reason;
        }
    }
}
