package dev.hotbay.collective.shm.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.CollectiveProvider.Reach;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.Transport;
import dev.hotbay.collective.spi.TransportHandle;
import dev.hotbay.ffm.NativeAccess;
import dev.hotbay.shared.settings.Settings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.Designate;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;
import org.slf4j.LoggerFactory;

/** Joins the ranks of one machine through shared memory. */
@Component(configurationPid = "hotbay.collective.shm")
@Designate(ocd = ShmProvider.Config.class)
public final class ShmProvider implements CollectiveProvider {
    private static final String ROTATES = " rotates";
    private static final String REFUSES_SCALARS = "refuses scalars";

    private final AtomicBoolean warned = new AtomicBoolean();
    private volatile Options options = Options.of(Settings.defaults(Config.class));

    /** The settings, which apply to communicators that are formed afterwards. */
    @ObjectClassDefinition(name = "Hotbay shared-memory collectives")
    public @interface Config {
        /** Where the shared files are. */
        @AttributeDefinition(description = "A folder on a memory file system that all ranks see")
        String folder() default "/dev/shm";

        /** Whether to use the Vector API. */
        @AttributeDefinition(description = "Reduce with the Vector API; false selects the scalar code")
        boolean vector() default true;
    }

    /** Starts with the given settings. */
    @Activate
    public ShmProvider(Map<String, ?> properties) {
        configure(properties);
    }

    @Modified
    void configure(Map<String, ?> properties) {
        Settings.apply(Config.class, properties, settings -> options = Options.of(settings));
    }

    @Override
    public String name() {
        return "shm";
    }

    @Override
    public Reach reach() {
        return Reach.MACHINE;
    }

    @Override
    public String deviceKind() {
        return "host";
    }

    @Override
    public Optional<String> whyUnavailable() {
        Path folder = options.folder();
        return Files.isDirectory(folder) && Files.isWritable(folder)
                ? NativeAccess.denial()
                : Optional.of(folder + " is not a folder that this user can write in. Mount a memory file system"
                        + " there, or set collective.shm.folder.");
    }

    @Override
    public String describe() {
        Options now = options;
        ReductionMode mode = ReductionMode.choose(now.vector());
        return "Shared memory in " + now.folder() + ". "
                + switch (mode) {
                    case VECTOR -> "Reductions use the Vector API.";
                    case SCALAR_BY_CHOICE -> mode.notice();
                    case SCALAR_AS_FALLBACK ->
                        "Reductions use the Vector API under hotbay run and serve, or with"
                                + " --add-modules jdk.incubator.vector. In this JVM they are scalar.";
                };
    }

    @Override
    public Transport connect(Roster roster) {
        if (roster.size() > SegmentLayout.MAX_RANKS) {
            throw new CollectiveException("Shared memory joins at most " + SegmentLayout.MAX_RANKS + " ranks, not "
                    + roster.size() + ". Start fewer, or set collective.transport=mpi.");
        }
        Options now = options;
        ReductionMode mode = ReductionMode.choose(now.vector());
        boolean fallsBack = mode == ReductionMode.SCALAR_AS_FALLBACK;
        List<String> answers = roster.exchange(
                fallsBack && !roster.mayFallBack() ? REFUSES_SCALARS : FileSharing.processNamespace() + ROTATES);
        if (answers.contains(REFUSES_SCALARS)) {
            throw new CollectiveException("collective.fallback is false, and on rank "
                    + answers.indexOf(REFUSES_SCALARS) + ": " + ReductionMode.SCALAR_AS_FALLBACK.notice());
        }
        if (fallsBack && !warned.getAndSet(true)) {
            LoggerFactory.getLogger(ShmProvider.class).warn(mode.notice());
        }
        // A rank of 1.0.0 takes an answer with the mark for another namespace, so here too the whole answers count.
        boolean apart = answers.stream().distinct().count() > 1;
        boolean rotates = answers.stream().allMatch(answer -> answer.endsWith(ROTATES));
        return ShmTransport.connect(roster, now.folder(), apart, rotates, now.vector());
    }

    @Override
    public Optional<Transport> takeOver(TransportHandle handle) {
        return Optional.of(new ShmTransport(handle));
    }

    private record Options(Path folder, boolean vector) {
        static Options of(Settings settings) {
            return new Options(settings.path("folder").orElseThrow().toAbsolutePath(), settings.flag("vector"));
        }
    }
}
