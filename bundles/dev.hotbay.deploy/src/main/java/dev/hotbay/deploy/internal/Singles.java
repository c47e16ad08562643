package dev.hotbay.deploy.internal;

import dev.hotbay.core.Status;
import dev.hotbay.shared.revision.Faults;
import dev.hotbay.shared.revision.Revisions;
import dev.hotbay.shared.revision.Revisions.Candidate;
import dev.hotbay.shared.text.Text;
import dev.hotbay.shared.wiring.Unresolved;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.BundleException;
import org.osgi.framework.hooks.bundle.EventHook;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one revision of the core and of each of its services, whoever installs or starts them.
 *
 * <p>The start of a second revision is hidden from Declarative Services, so none of its components runs. An election
 * then stops the lower of the two. OSGi's own singletons would not do: the one that resolved first stays, and Karaf
 * fails to install any feature while one of its bundles cannot start.
 */
final class Singles implements EventHook {
    private static final Logger LOG = LoggerFactory.getLogger(Singles.class);

    private final Bundles bundles;
    private final Problems problems;
    private final Executor background;

    /** By symbolic name, the revision whose start was not hidden. */
    private final Map<String, Bundle> running = new ConcurrentHashMap<>();

    /** Those with a component that threw. Elections pass them over, until somebody starts or updates them. */
    private final Set<Bundle> broken = ConcurrentHashMap.newKeySet();

    Singles(Bundles bundles, Problems problems, Executor background) {
        this.bundles = bundles;
        this.problems = problems;
        this.background = background;
    }

    /** Takes charge of those that started before this hook was registered. */
    void adopt() {
        bundles.all()
                .filter(bundle -> bundle.getState() == Bundle.ACTIVE && Role.of(bundle) == Role.SINGLE)
                .filter(bundle -> !admit(bundle))
                .forEach(this::electLater);
    }

    @Override
    public void event(BundleEvent event, Collection<BundleContext> listeners) {
        Bundle bundle = event.getBundle();
        if (Role.of(bundle) != Role.SINGLE) {
            return;
        }
        switch (event.getType()) {
            case BundleEvent.STARTING, BundleEvent.LAZY_ACTIVATION -> {
                if (!admit(bundle)) {
                    listeners.clear();
                }
            }
            case BundleEvent.STARTED -> {
                broken.remove(bundle);
                if (!admit(bundle)) {
                    listeners.clear();
                    electLater(bundle);
                }
            }
            case BundleEvent.STOPPED -> running.remove(bundle.getSymbolicName(), bundle);
            case BundleEvent.UPDATED -> broken.remove(bundle);
            case BundleEvent.UNINSTALLED -> {
                broken.remove(bundle);
                electLater(bundle);
            }
            default -> {}
        }
    }

    /** Starts the highest revision that works, having stopped the others. */
    synchronized void elect(String name) {
        if (bundles.isStopping()) {
            return;
        }
        Set<Bundle> started = new HashSet<>();
        Revisions<Bundle> revisions = new Revisions<>(started::contains);
        bundles.named(name).forEach(bundle -> revisions.add(bundle, name, bundle.getVersion()));
        revisions.choose(name, candidate -> {
            if (!broken.contains(candidate.provider()) && tryToServe(candidate, revisions.all())) {
                started.add(candidate.provider());
            } else {
                candidate.refuse("It did not start.");
            }
        });
    }

    /** Goes back to another revision, where the one that runs has started and its components have not. */
    synchronized void replaceBroken() {
        running.forEach((name, bundle) -> {
            if (usable(name).stream().anyMatch(other -> !other.equals(bundle))) {
                bundles.componentFailure(bundle).ifPresent(failure -> {
                    broken.add(bundle);
                    problems.failed(
                            bundle,
                            "%s failed to start (%s). Mend that, and install it again."
                                    .formatted(Unresolved.name(bundle), Text.printable(failure, 600)));
                    elect(name);
                });
            }
        });
    }

    /** Says which revision serves, wherever there is a choice. */
    List<Status> status() {
        Revisions<Bundle> revisions = new Revisions<>(running::containsValue);
        running.keySet().forEach(name -> {
            List<Bundle> usable = usable(name);
            if (usable.size() > 1) {
                usable.forEach(bundle -> revisions.add(bundle, name, bundle.getVersion()));
            }
        });
        return revisions.kinds().stream()
                .map(name -> revisions.status(Faults.BUNDLE, name, _ -> List.of()))
                .toList();
    }

    private List<Bundle> usable(String name) {
        return bundles.named(name).stream()
                .filter(bundle -> !problems.hasFailed(bundle))
                .toList();
    }

    private boolean tryToServe(Candidate<Bundle> candidate, List<Candidate<Bundle>> all) {
        Bundle best = candidate.provider();
        try {
            if (!bundles.resolve(best)) {
                // Only starting says why. Nothing has been stopped for it.
                best.start();
            }
            if (problems.damage(best).isPresent()) {
                return false;
            }
            for (Candidate<Bundle> other : all) {
                if (other != candidate && other.provider().getState() != Bundle.UNINSTALLED) {
                    other.provider().stop();
                }
            }
            if (!running.containsValue(best)) {
                best.stop(); // Its start may have been hidden.
                best.start();
                LOG.info("{} serves.", Unresolved.name(best));
            }
            return true;
        } catch (BundleException e) {
            problems.failed(best, e);
            return false;
        } catch (IllegalStateException _) {
            return false; // It was uninstalled meanwhile, which calls another election.
        }
    }

    private boolean admit(Bundle bundle) {
        return running.computeIfAbsent(bundle.getSymbolicName(), _ -> bundle).equals(bundle);
    }

    private void electLater(Bundle bundle) {
        String name = bundle.getSymbolicName();
        background.execute(() -> elect(name));
    }
}
