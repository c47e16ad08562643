package dev.hotbay.deploy.internal;

import dev.hotbay.core.Status;
import dev.hotbay.shared.revision.Faults;
import dev.hotbay.shared.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.startlevel.BundleStartLevel;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the framework match a deploy folder. It looks at the whole folder whichever file has changed, and starts what
 * is new before it removes what is gone, so the order of the files never matters.
 */
final class Deployer {
    /** A framework property: the start level of deployed bundles, if not that of this one. Below it nothing runs yet. */
    private static final String START_LEVEL = "hotbay.deploy.start.level";

    /** A framework property: the symbolic names that were given with {@code --bundle}, with commas between them. */
    private static final String GIVEN = "hotbay.deploy.given";

    /** Locations name their folder, as Karaf keeps bundles across a restart. File Install would adopt a file URL. */
    private static final String SCHEME = "hotbay-deploy:";

    private static final String FOLDER = " from ";
    private static final Duration STACK_TIMEOUT = Duration.ofSeconds(10);
    private static final long POLL_MILLIS = 200;
    private static final Logger LOG = LoggerFactory.getLogger(Deployer.class);

    private final Bundles bundles;
    private final Singles singles;
    private final Problems problems;
    private final int startLevel;
    private final Set<String> given;
    private final Map<Path, DeployFolder> folders = new HashMap<>();

    /** What has been acted on, and is not again: an operator may since have stopped or uninstalled it. */
    private final Map<Artifact, Optional<String>> refusals = new HashMap<>();

    /** Others' bundles that were updated with another build of the same version, and the folder that it is in. */
    private final Map<Bundle, Path> patched = new HashMap<>();

    /** Bundles whose file is gone, and which stay because what replaced it does not work. */
    private final Set<Bundle> spared = new HashSet<>();

    /** The threads that have let go of the monitor to wait for a stack, and are watching the folder themselves. */
    private int waiting;

    Deployer(Bundles bundles, Singles singles, Problems problems) {
        this.bundles = bundles;
        this.singles = singles;
        this.problems = problems;
        String level = bundles.context().getProperty(START_LEVEL);
        startLevel = level != null
                ? Integer.parseInt(level)
                : bundles.context().getBundle().adapt(BundleStartLevel.class).getStartLevel();
        String names = Objects.toString(bundles.context().getProperty(GIVEN), "");
        given = names.isEmpty() ? Set.of() : Set.copyOf(List.of(names.split(",", -1)));
    }

    /** Whether this deployer, and not File Install, should deploy a file. */
    boolean wants(Path file) throws IOException {
        return !isFileInstalls(file) && DeployFolder.isWanted(file, given);
    }

    /** Catches up with what happened to the folders while the framework was down. */
    void resume() throws IOException, InterruptedException {
        for (Path folder : bundles.all()
                .flatMap(bundle -> folderOf(bundle).stream())
                .distinct()
                .toList()) {
            deploy(folder, false);
        }
    }

    synchronized void deploy(Path path, boolean mayWait) throws IOException, InterruptedException {
        DeployFolder folder = folders.computeIfAbsent(path, _ -> new DeployFolder(path, given, this::isFileInstalls));
        folder.rescan();
        if (mayWait && !isStarting()) {
            waiting++;
            try {
                awaitWholeStacks(folder);
            } finally {
                waiting--;
            }
        }
        Map<String, Artifact> wanted = folder.byId();
        refusals.keySet().removeIf(old -> path.equals(old.file().getParent()) && !wanted.containsValue(old));

        List<Bundle> arrived = new ArrayList<>();
        for (Artifact artifact : wanted.values()) {
            if (!refusals.containsKey(artifact)) {
                refusals.put(artifact, Optional.ofNullable(install(artifact, path, arrived)));
            }
        }
        arrived.forEach(this::start);
        singles.replaceBroken();
        removeAllBut(wanted, path);
        report(path, folder, wanted.values().stream().toList());
    }

    /** Sees what File Install never reports: a file that is damaged, or that came and went between two of its polls. */
    synchronized void poll() {
        for (var folder : Map.copyOf(folders).entrySet()) {
            try {
                if (waiting == 0 && !bundles.isStopping() && folder.getValue().rescan()) {
                    deploy(folder.getKey(), true);
                }
            } catch (IOException | IllegalStateException e) {
                LOG.debug("Cannot look at {} now", folder.getKey(), e);
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Tries again what lacked something, which may have been installed since. */
    synchronized void retry() {
        problems.worthRetrying().stream().sorted(Comparator.comparing(Role::of)).forEach(this::start);
        if (!spared.isEmpty() && waiting == 0 && !bundles.isStopping()) {
            folders.forEach((path, folder) -> removeAllBut(folder.byId(), path));
        }
    }

    /** A first driver lets applications start, and each of their communicators keeps the transport that it finds. */
    private void awaitWholeStacks(DeployFolder folder) throws IOException, InterruptedException {
        List<String> missing = missingFromStacks(folder);
        if (!missing.isEmpty() && waiting == 1) {
            LOG.info(
                    "Waiting up to {} s for the rest of the stack: {}.",
                    STACK_TIMEOUT.toSeconds(),
                    String.join(", ", missing));
        }
        long deadline = System.nanoTime() + STACK_TIMEOUT.toNanos();
        while (!missing.isEmpty() && deadline - System.nanoTime() > 0 && !bundles.isStopping()) {
            wait(POLL_MILLIS);
            folder.rescan();
            List<String> before = missing;
            missing = missingFromStacks(folder);
            deadline = missing.equals(before) ? deadline : System.nanoTime() + STACK_TIMEOUT.toNanos();
        }
        if (!missing.isEmpty() && !bundles.isStopping()) {
            LOG.warn("The stack starts without {}, so applications take slower paths.", String.join(", ", missing));
        }
    }

    private List<String> missingFromStacks(DeployFolder folder) {
        List<Artifact> artifacts = folder.artifacts();
        Set<String> present = new HashSet<>();
        artifacts.forEach(artifact -> present.add(artifact.name()));
        bundles.all().forEach(bundle -> present.add(bundle.getSymbolicName()));
        return artifacts.stream()
                .filter(artifact -> artifact.entry().isEmpty() && !refusals.containsKey(artifact))
                .filter(artifact -> !bundles.isActive(artifact.name()))
                .flatMap(artifact -> Stacks.missing(artifact.name(), present::contains).stream())
                .distinct()
                .toList();
    }

    /** Returns why it was refused, if it was. */
    private @Nullable String install(Artifact artifact, Path folder, List<Bundle> arrived) {
        List<Bundle> revisions = bundles.named(artifact.name());
        Bundle same = revisions.stream()
                .filter(bundle -> bundle.getVersion().equals(artifact.version()))
                .findFirst()
                .orElse(null);
        try {
            boolean present = same != null && artifact.isInstalledAs(same);
            String refusal = present ? null : refusal(artifact, revisions);
            if (refusal != null) {
                return refusal;
            }
            Bundle bundle = same != null && present ? same : write(artifact, folder, same);
            if (artifact.role() == Role.LIBRARY) {
                for (Bundle other : revisions) {
                    if (!present && !other.equals(bundle)) {
                        other.uninstall();
                    }
                }
            } else if (artifact.role() != Role.FIXED) {
                arrived.add(bundle);
            }
            return null;
        } catch (IOException | BundleException | IllegalStateException e) {
            return "It cannot be installed (%s). Replace the file with a sound one.".formatted(e.getMessage());
        }
    }

    private @Nullable String refusal(Artifact artifact, List<Bundle> revisions) {
        if (artifact.role() == Role.FIXED) {
            return "This bundle cannot be replaced through the deploy folder, since %s. Delete the file, and upgrade Hotbay itself."
                    .formatted(
                            artifact.name().endsWith(".deploy")
                                    ? "it is the one that deploys"
                                    : "Hotbay and every application share its classes");
        }
        if (given.contains(artifact.name()) && isStarting()) {
            return "The one given with --bundle wins. Delete the file, or start without that option.";
        }
        if (artifact.role() != Role.LIBRARY) {
            return null;
        }
        if (revisions.stream().anyMatch(bundle -> bundle.getVersion().compareTo(artifact.version()) > 0)) {
            return "A higher version is installed. Delete the file.";
        }
        return revisions.stream().allMatch(bundle -> bundle.getState() == Bundle.INSTALLED)
                ? null
                : "The drivers are wired to the one that runs. Restart hotbay serve to use it; in Karaf, delete the"
                        + " file and upgrade the feature hotbay-core.";
    }

    private Bundle write(Artifact artifact, Path folder, @Nullable Bundle same) throws IOException, BundleException {
        LOG.info(
                "{}",
                Text.printable("Deploying " + artifact.id() + " from "
                        + artifact.file().getFileName()));
        if (given.contains(artifact.name())) {
            LOG.warn("After a restart, the {} that was given with --bundle wins again.", artifact.name());
        }
        try (InputStream in = artifact.open()) {
            if (same != null) {
                same.update(in);
                if (folderOf(same).isEmpty()) {
                    patched.put(same, folder);
                }
                return same;
            }
            Bundle bundle = bundles.context().installBundle(SCHEME + artifact.id() + FOLDER + folder, in);
            bundle.adapt(BundleStartLevel.class).setStartLevel(startLevel);
            return bundle;
        }
    }

    private void start(Bundle bundle) {
        String name = bundle.getSymbolicName();
        if (bundle.getState() == Bundle.UNINSTALLED || bundle.getHeaders("").get(Constants.FRAGMENT_HOST) != null) {
            return;
        }
        if (Role.of(bundle) == Role.SINGLE) {
            singles.elect(name);
            return;
        }
        boolean late =
                !bundles.isActive(name) && Stacks.driversOf(name).stream().anyMatch(bundles::isActive);
        try {
            bundle.start();
            if (late) {
                LOG.warn("{} has arrived after its driver. Restart the applications that began without it.", name);
            }
        } catch (BundleException e) {
            problems.failed(bundle, e);
        }
    }

    private void removeAllBut(Map<String, Artifact> wanted, Path folder) {
        // The driver first, so that applications close their communicators while the transport is there.
        for (Bundle bundle : bundles.all()
                .filter(bundle -> folder.equals(folderOf(bundle).orElseGet(() -> patched.get(bundle))))
                .filter(bundle -> !wanted.containsKey(Artifact.id(bundle)))
                .filter(bundle -> Role.of(bundle) != Role.LIBRARY) // The drivers stay wired to it until a restart.
                .sorted(Comparator.comparing((Bundle bundle) -> Role.of(bundle)).reversed())
                .toList()) {
            if (isStillNeeded(bundle, wanted.values())) {
                if (spared.add(bundle)) {
                    LOG.info("{} stays until its successor works.", Text.printable(Artifact.id(bundle)));
                }
                continue;
            }
            LOG.info("Removing {}, whose file is gone", Text.printable(Artifact.id(bundle)));
            try {
                if (patched.remove(bundle) != null) {
                    bundle.update();
                } else {
                    bundle.uninstall();
                }
            } catch (BundleException | IllegalStateException e) {
                LOG.warn("Cannot remove {}. Uninstall it from the shell.", bundle, e);
            }
        }
        spared.removeIf(bundle -> bundle.getState() == Bundle.UNINSTALLED || wanted.containsKey(Artifact.id(bundle)));
    }

    /** Overwriting a file with a revision that does not work must not take away the one that does. */
    private boolean isStillNeeded(Bundle bundle, Collection<Artifact> wanted) {
        List<Artifact> successors = wanted.stream()
                .filter(artifact -> artifact.name().equals(bundle.getSymbolicName()))
                .toList();
        return !successors.isEmpty()
                && !problems.hasFailed(bundle)
                && successors.stream().noneMatch(this::works);
    }

    private boolean works(Artifact artifact) {
        return bundles.named(artifact.name()).stream()
                .filter(bundle -> bundle.getVersion().equals(artifact.version()))
                .anyMatch(bundle -> !problems.hasFailed(bundle) && !bundles.isRefused(bundle));
    }

    private void report(Path path, DeployFolder folder, List<Artifact> artifacts) {
        List<Status> refused = new ArrayList<>();
        folder.damage().forEach((file, why) -> refused.add(Faults.bundle(file, why)));
        for (Artifact artifact : artifacts) {
            refusals.getOrDefault(artifact, Optional.empty())
                    .map(why -> "%s in %s was refused. %s"
                            .formatted(artifact.id(), artifact.file().getFileName(), why))
                    .ifPresent(why -> refused.add(Faults.bundle(artifact.name(), why)));
        }
        problems.refused(path, refused);
        problems.logNew();
    }

    private boolean isStarting() {
        return bundles.startLevel() < startLevel;
    }

    /** It keeps what it installed before this bundle started. */
    private boolean isFileInstalls(Path file) {
        return bundles.context().getBundle(file.toFile().toURI().toString()) != null;
    }

    private static Optional<Path> folderOf(Bundle bundle) {
        String location = bundle.getLocation();
        return location.startsWith(SCHEME)
                ? Optional.of(Path.of(location.substring(location.indexOf(FOLDER) + FOLDER.length())))
                : Optional.empty();
    }
}
