package dev.hotbay.collective.mpi.internal;

import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.Transport;
import dev.hotbay.collective.spi.TransportHandle;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.shared.settings.Settings;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.Designate;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;

/** Offers Open MPI or MPICH for host memory, in a process that their launcher started. */
@Component(service = CollectiveProvider.class, configurationPid = "hotbay.collective.mpi")
@Designate(ocd = MpiComponent.Config.class)
public final class MpiComponent implements CollectiveProvider {
    /** The settings. */
    @ObjectClassDefinition(name = "Hotbay MPI collectives")
    public @interface Config {
        /** {@return where the library is} */
        @AttributeDefinition(description = "Path of the MPI library, or of its folder, if it is not on the search path")
        String library() default "";

        /** {@return the size of a piece} */
        @AttributeDefinition(description = "Most bytes in one MPI call, from 1KiB to 1GiB; the same on every rank")
        String piece__bytes() default "16MiB";
    }

    private String library = "";
    private long pieceBytes;
    private @Nullable Mpi loaded;

    /** Loads nothing yet. */
    @Activate
    public MpiComponent(Map<String, ?> properties) {
        configure(Settings.defaults(Config.class));
        modified(properties);
    }

    @Modified
    void modified(Map<String, ?> properties) {
        Settings.apply(Config.class, properties, this::configure);
    }

    @Override
    public String name() {
        return "mpi";
    }

    @Override
    public Reach reach() {
        return Reach.MPI_WORLD;
    }

    @Override
    public String deviceKind() {
        return "host";
    }

    @Override
    public Optional<String> whyUnavailable() {
        try {
            mpi();
            return MpiProcess.whyDisabled();
        } catch (UnavailableException absence) {
            return Optional.of(String.valueOf(absence.getMessage()));
        }
    }

    @Override
    public String describe() {
        return mpi().version();
    }

    @Override
    public Transport connect(Roster roster) {
        return MpiTransport.join(mpi(), roster, pieceBytes());
    }

    @Override
    public Optional<Transport> takeOver(TransportHandle handle) {
        return Optional.of(new MpiTransport(mpi(), handle));
    }

    private synchronized void configure(Settings settings) {
        String path = settings.path("library").map(Path::toString).orElse("");
        pieceBytes = settings.bytes("piece_bytes", 1L << 10, 1L << 30);
        library = path;
    }

    private synchronized long pieceBytes() {
        return pieceBytes;
    }

    /** A process has room for one MPI, so the first that loads stays, whatever the setting says later. */
    private synchronized Mpi mpi() {
        if (loaded == null) {
            loaded = MpiLoader.load(library, System.getenv());
        }
        return loaded;
    }
}
