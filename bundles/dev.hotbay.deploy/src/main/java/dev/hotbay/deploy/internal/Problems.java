package dev.hotbay.deploy.internal;

import dev.hotbay.core.Status;
import dev.hotbay.shared.revision.Faults;
import dev.hotbay.shared.text.Text;
import dev.hotbay.shared.wiring.Unresolved;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.wiring.BundleRevision;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What was deployed and does not run. Each problem is logged once, and listed for as long as it lasts. */
final class Problems {
    private static final Logger LOG = LoggerFactory.getLogger(Problems.class);

    private final Bundles bundles;
    private final Map<Bundle, String> failures = new ConcurrentHashMap<>();
    private final Map<BundleRevision, Optional<String>> damage = Collections.synchronizedMap(new WeakHashMap<>());
    private final Map<Path, List<Status>> refusals = new ConcurrentHashMap<>();
    private final Set<Status> logged = ConcurrentHashMap.newKeySet();

    Problems(Bundles bundles) {
        this.bundles = bundles;
    }

    void failed(Bundle bundle, BundleException failure) {
        failed(bundle, Unresolved.explain(bundles.context(), bundle, failure));
    }

    void failed(Bundle bundle, String why) {
        failures.put(bundle, why);
    }

    boolean hasFailed(Bundle bundle) {
        return failures.containsKey(bundle)
                || damage(bundle).isPresent()
                || Unresolved.explain(bundles.context(), bundle).isPresent();
    }

    /** Why a resolved bundle of Hotbay's would start, and yet run none or only some of its components. */
    Optional<String> damage(Bundle bundle) {
        try {
            BundleRevision revision = bundle.adapt(BundleRevision.class);
            return revision == null || bundle.getState() <= Bundle.INSTALLED || Role.of(bundle) == Role.OTHER
                    ? Optional.empty()
                    : damage.computeIfAbsent(revision, _ -> ComponentDescriptions.problem(bundle));
        } catch (IllegalStateException uninstalled) {
            return Optional.empty();
        }
    }

    /** Forgets the failure of a bundle that has started or left. */
    void forget(Bundle bundle) {
        failures.remove(bundle);
    }

    /** The bundles that failed to start and now lack nothing. */
    List<Bundle> worthRetrying() {
        return failures.keySet().stream()
                .filter(bundle -> bundle.getState() == Bundle.INSTALLED
                        && Unresolved.explain(bundles.context(), bundle).isEmpty())
                .toList();
    }

    /** Replaces what is said about the files of one folder. */
    void refused(Path folder, List<Status> files) {
        refusals.put(folder, List.copyOf(files));
    }

    List<Status> status() {
        List<Status> all = new ArrayList<>();
        bundles.all()
                .filter(Problems::concernsHotbay)
                .forEach(bundle -> Unresolved.explain(bundles.context(), bundle)
                        .or(() -> damage(bundle))
                        .or(() -> Optional.ofNullable(failures.get(bundle)))
                        .ifPresent(why -> all.add(Faults.bundle(String.valueOf(bundle.getSymbolicName()), why))));
        refusals.values().forEach(all::addAll);
        return all;
    }

    void logNew() {
        List<Status> current = status();
        logged.retainAll(current);
        for (Status problem : current) {
            if (logged.add(problem)) {
                LOG.warn("{}", Text.printable(problem.detail()));
            }
        }
    }

    private static boolean concernsHotbay(Bundle bundle) {
        return Role.of(bundle) != Role.OTHER
                || Objects.toString(bundle.getHeaders("").get(Constants.IMPORT_PACKAGE), "")
                        .contains("dev.hotbay.");
    }
}
