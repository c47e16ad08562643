package dev.hotbay.collective.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.internal.bootstrap.Bootstrap;
import dev.hotbay.collective.internal.bootstrap.CollectiveSettings;
import dev.hotbay.collective.internal.bootstrap.LauncherEnvironment;
import dev.hotbay.collective.internal.bootstrap.Split;
import dev.hotbay.collective.internal.call.CallValidator;
import dev.hotbay.collective.internal.provider.Providers;
import dev.hotbay.collective.internal.provider.TransportLink;
import dev.hotbay.collective.internal.provider.TransportStarter;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Metric;
import dev.hotbay.core.MetricSource;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.device.Device;
import dev.hotbay.shared.leaving.LeavingBundles;
import dev.hotbay.shared.metric.Counters;
import dev.hotbay.shared.settings.Settings;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.Version;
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

/** Forms communicators over whichever providers are installed, and shuts down those whose provider leaves with no successor. */
@Component(configurationPid = "hotbay.collective")
@Designate(ocd = CollectivesComponent.Config.class)
public final class CollectivesComponent implements Collectives, StatusSource, MetricSource {
    private static final Logger LOG = LoggerFactory.getLogger(CollectivesComponent.class);
    /** How long calls that are under way get to finish when their provider leaves, and then to end once aborted. */
    private static final Duration GRACE = Duration.ofSeconds(5);

    private final Map<String, String> environment;
    private final Providers providers = new Providers();
    private final Set<OpenCommunicator> open = ConcurrentHashMap.newKeySet();
    private final Counters counters = new Counters();
    private final OpenCommunicator.Shared shared =
            new OpenCommunicator.Shared(this::split, counters, ConcurrentHashMap.newKeySet());
    /** All communicators over the world meet under one name, so they are formed one at a time. */
    private final ReentrantLock formingWorld = new ReentrantLock();

    private volatile CollectiveSettings settings = CollectiveSettings.of(Settings.defaults(Config.class));
    private volatile @Nullable LauncherEnvironment launch;
    private volatile @Nullable TransportStarter starter;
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

    @Reference
    void setStarter(TransportStarter transportStarter) {
        starter = transportStarter;
    }

    @Reference(
            name = "Provider",
            cardinality = ReferenceCardinality.MULTIPLE,
            policy = ReferencePolicy.DYNAMIC,
            updated = "updatedProvider",
            unbind = "removeProvider")
    void bindProvider(CollectiveProvider provider, ServiceReference<CollectiveProvider> reference) {
        Bundle bundle = reference.getBundle();
        if (bundle != null) {
            addProvider(provider, bundle.getVersion());
        }
    }

    /** Offers a revision of a provider. If it is the best, it takes over the open communicators too. */
    public void addProvider(CollectiveProvider provider, Version version) {
        providers.add(provider, version);
    }

    /** Its library setting may have changed. */
    void updatedProvider(CollectiveProvider provider) {
        providers.choose(provider.name());
    }

    /** Returns once the provider's transports have passed to another revision, are closed, or have had their time. */
    public void removeProvider(CollectiveProvider provider) {
        List<OpenCommunicator> stranded;
        synchronized (this) {
            Set<TransportLink> links = new HashSet<>(providers.remove(provider));
            stranded = open.stream().filter(each -> links.contains(each.link())).toList();
        }
        shutDown(stranded, "its provider, " + provider.name() + ", has stopped.");
    }

    /** Shuts down every communicator. */
    @Deactivate
    public void stop() {
        synchronized (this) {
            stopped = true;
        }
        shutDown(List.copyOf(open), "the collective bundle has stopped.");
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
        return Bootstrap.newId(providersFor(device), device, settings);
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
        Bootstrap bootstrap = new Bootstrap(providersFor(device), device, chosen, validator.rank(), validator.size());
        Bootstrap.Result joined;
        try {
            joined = form(bootstrap, membership);
        } catch (HotbayException e) {
            CollectiveCounters.failures(counters, device).increment();
            throw e;
        }
        return start(validator, joined, chosen);
    }

    @Override
    public boolean hasRefused(Object provider) {
        return providers.hasRefused(provider);
    }

    @Override
    public List<Status> status() {
        return providers.status();
    }

    @Override
    public void rescan() {
        providers.rescan();
    }

    @Override
    public List<Metric> metrics() {
        return counters.metrics();
    }

    private @Nullable Communicator split(Split.Parent parent, int color, int key) {
        Split split = new Split(parent, color, key);
        Bootstrap.Result joined = split.connect(providersFor(parent.device()));
        return joined == null
                ? null
                : start(new CallValidator(parent.device(), split.rank(), split.size()), joined, parent.settings());
    }

    private Communicator start(CallValidator validator, Bootstrap.Result joined, CollectiveSettings chosen) {
        OpenCommunicator communicator = new OpenCommunicator(validator, joined, chosen, shared);
        try {
            register(communicator);
            communicator.joinScope();
        } catch (RuntimeException e) {
            communicator.connection().depart("it could not finish forming. " + e.getMessage());
            communicator.close();
            throw e;
        }
        if (joined.selection().isFallback()
                && shared.warned().add(joined.selection().reason())) {
            LOG.warn("Collectives take a slower path. {}", joined.selection().reason());
        }
        return communicator;
    }

    /** A route is for good, so a transport that is installed and about to start must not be missed. */
    private List<CollectiveProvider> providersFor(Device device) {
        TransportStarter due = starter;
        String kind = device.isHost() ? "host" : device.kind();
        if (due != null && !providers.any(provider -> provider.deviceKind().equals(kind))) {
            due.startDue(bundle -> providers.any(each -> bundle.equals(FrameworkUtil.getBundle(each.getClass()))));
        }
        return providers.current();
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

    private synchronized void register(OpenCommunicator communicator) {
        TransportLink link = communicator.link();
        var _ = communicator.connection().ended().thenRun(() -> {
            open.remove(communicator);
            if (link != null) {
                providers.forget(link);
            }
        });
        if (stopped || (link != null && !providers.track(link))) {
            throw new UnavailableException("The provider of the " + communicator + " has stopped.");
        }
        open.add(communicator);
    }

    private static void shutDown(List<OpenCommunicator> leaving, String reason) {
        // A rank whose program has ended may have done its part in calls that the others have yet to finish.
        if (!leaving.isEmpty() && !LeavingBundles.isFrameworkStopping()) {
            leaving.forEach(communicator -> communicator.connection().depart(reason));
        }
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

    private LauncherEnvironment launch() {
        LauncherEnvironment known = launch;
        if (known == null) {
            known = new LauncherEnvironment(environment);
            launch = known;
        }
        return known;
    }
}
