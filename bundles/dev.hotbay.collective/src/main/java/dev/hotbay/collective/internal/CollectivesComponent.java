package dev.hotbay.collective.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.internal.bootstrap.Bootstrap;
import dev.hotbay.collective.internal.bootstrap.CollectiveSettings;
import dev.hotbay.collective.internal.bootstrap.LauncherEnvironment;
import dev.hotbay.collective.internal.bootstrap.TransportSelector.Selection;
import dev.hotbay.collective.internal.call.CallValidator;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.device.Device;
import dev.hotbay.shared.settings.Settings;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.Designate;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Forms communicators over whichever providers are installed, and shuts them down when their provider leaves. */
@Component(configurationPid = "hotbay.collective")
@Designate(ocd = CollectivesComponent.Config.class)
public final class CollectivesComponent implements Collectives, StatusSource {
    private static final Logger LOG = LoggerFactory.getLogger(CollectivesComponent.class);
    /** How long calls that are under way get to finish when their provider leaves, and then to end once aborted. */
    private static final Duration GRACE = Duration.ofSeconds(5);

    private final Map<String, String> environment;
    private final List<CollectiveProvider> providers = new CopyOnWriteArrayList<>();
    private final Map<OpenCommunicator, Selection> open = new ConcurrentHashMap<>();
    private final Set<String> warned = ConcurrentHashMap.newKeySet();
    /** All communicators over the world meet under one name, so they are formed one at a time. */
    private final ReentrantLock formingWorld = new ReentrantLock();

    private volatile CollectiveSettings settings = CollectiveSettings.of(Settings.defaults(Config.class));
    private volatile @Nullable LauncherEnvironment launch;
    private boolean stopped;

    /** The settings, which apply to communicators that are formed afterwards. */
    @ObjectClassDefinition(name = "Hotbay collectives")
    public @interface Config {
        /** The longest wait. */
        @AttributeDefinition(description = "The longest wait for another rank, while forming or in a call")
        String timeout() default "10min";

        /** The transport that must serve. */
        @AttributeDefinition(description = "auto, or the one transport to use: shm, mpi, nccl, rccl or hccl")
        String transport() default "auto";

        /** Whether slower paths are allowed. */
        @AttributeDefinition(description = "Allow a slower path, such as staging through the host; false is an error")
        boolean fallback() default true;

        /** Whether ranks compare calls where that is not free. */
        @AttributeDefinition(description = "Compare the ranks' calls on MPI, at the cost of one small all-gather each")
        boolean check__agreement() default true;

        /** Where ranks meet. */
        @AttributeDefinition(description = "A folder that all ranks see; the temporary folder if empty")
        String rendezvous__folder() default "";
    }

    /** Starts with the given settings, as the rank that the process's environment names. */
    @Activate
    public CollectivesComponent(Map<String, ?> properties) {
        this(properties, System.getenv());
    }

    /** Starts as the rank that these variables name. */
    public CollectivesComponent(Map<String, ?> properties, Map<String, String> environment) {
        Bootstrap.initialize();
        this.environment = environment;
        configure(properties);
    }

    @Modified
    void configure(Map<String, ?> properties) {
        Settings.apply(Config.class, properties, read -> settings = CollectiveSettings.of(read));
    }

    /** Offers a provider to later communicators. */
    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    public void addProvider(CollectiveProvider provider) {
        providers.addFirst(provider);
    }

    /** Returns once the provider's transports are closed, or have had their time. */
    public void removeProvider(CollectiveProvider provider) {
        synchronized (this) {
            providers.remove(provider);
        }
        shutDown(
                selection -> provider.equals(selection.provider()),
                "its provider, " + provider.name() + ", has stopped.");
    }

    /** Shuts down every communicator. */
    @Deactivate
    public void stop() {
        synchronized (this) {
            stopped = true;
        }
        shutDown(_ -> true, "the collective bundle has stopped.");
    }

    @Override
    public int rank() {
        return launch().rank();
    }

    @Override
    public int size() {
        return launch().size();
    }

    @Override
    public int localRank() {
        return launch().localRank();
    }

    @Override
    public byte[] newId(Device device) {
        return Bootstrap.newId(newestProviders(), device, settings);
    }

    @Override
    public Communicator open(Device device, Membership membership) {
        if (!device.scope().isOpen()) {
            throw new IllegalStateException("The scope " + device.scope().name() + " is closed.");
        }
        CollectiveSettings chosen = settings.with(membership);
        CallValidator validator = membership.isWorld()
                ? new CallValidator(device, rank(), size())
                : new CallValidator(device, membership.rank(), membership.size());
        Bootstrap bootstrap = new Bootstrap(newestProviders(), device, chosen, validator.rank(), validator.size());
        Bootstrap.Result joined = form(bootstrap, membership);
        OpenCommunicator communicator = new OpenCommunicator(validator, joined, chosen, warned);
        try {
            register(communicator, joined.selection());
            communicator.joinScope();
        } catch (RuntimeException e) {
            communicator.close();
            throw e;
        }
        if (joined.selection().isFallback() && warned.add(joined.selection().reason())) {
            LOG.warn("Collectives take a slower path. {}", joined.selection().reason());
        }
        return communicator;
    }

    @Override
    public List<Status> status() {
        return newestProviders().stream()
                .sorted(Comparator.comparing(CollectiveProvider::name))
                .map(provider -> provider.whyUnavailable()
                        .map(reason -> new Status("collective", provider.name(), false, reason))
                        .orElseGet(() -> new Status("collective", provider.name(), true, provider.describe())))
                .toList();
    }

    @Override
    public void rescan() {
        providers.forEach(CollectiveProvider::rescan);
    }

    private Bootstrap.Result form(Bootstrap bootstrap, Membership membership) {
        if (!membership.isWorld()) {
            return membership
                    .name()
                    .map(name ->
                            bootstrap.inFolder("the communicator \"" + name + "\" of the job (" + launch().job() + ")"))
                    .orElseGet(() -> bootstrap.byId(membership.id().orElseThrow()));
        }
        try {
            formingWorld.lockInterruptibly();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new WaitInterruptedException("Interrupted while forming a communicator.");
        }
        try {
            return bootstrap.asWorld(launch());
        } finally {
            formingWorld.unlock();
        }
    }

    private synchronized void register(OpenCommunicator communicator, Selection selection) {
        if (stopped || (selection.provider() != null && !providers.contains(selection.provider()))) {
            throw new UnavailableException("The provider of the " + communicator + " has stopped.");
        }
        open.put(communicator, selection);
        var _ = communicator.connection().ended().thenRun(() -> open.remove(communicator));
    }

    private void shutDown(Predicate<Selection> affected, String reason) {
        List<OpenCommunicator> leaving = open.entrySet().stream()
                .filter(entry -> affected.test(entry.getValue()))
                .map(Map.Entry::getKey)
                .toList();
        leaving.forEach(communicator -> communicator.retire(reason));
        if (!endInTime(leaving)) {
            leaving.forEach(communicator -> communicator
                    .connection()
                    .fail(new CollectiveException("The " + communicator + " was aborted: " + reason)));
            if (!endInTime(leaving)) {
                LOG.warn("A communicator still has work on a stream, although {}", reason);
            }
        }
    }

    private static boolean endInTime(List<OpenCommunicator> communicators) {
        try {
            CompletableFuture.allOf(communicators.stream()
                            .map(communicator -> communicator.connection().ended())
                            .toArray(CompletableFuture<?>[]::new))
                    .get(GRACE.toNanos(), TimeUnit.NANOSECONDS);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        } catch (ExecutionException | TimeoutException e) {
            return false;
        }
    }

    /** Of two revisions of one provider, the one that came later serves. */
    private List<CollectiveProvider> newestProviders() {
        Set<String> names = new HashSet<>();
        return providers.stream().filter(provider -> names.add(provider.name())).toList();
    }

    private LauncherEnvironment launch() {
        LauncherEnvironment known = launch;
        if (known == null) {
            known = new LauncherEnvironment(environment);
            launch = known;
        }
        return known;
    }
}
