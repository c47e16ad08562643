package dev.hotbay.model.internal.deploy;

import dev.hotbay.core.Lease;
import dev.hotbay.core.Status;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceState;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.ModelOptions;
import dev.hotbay.model.internal.serving.ModelRuntime;
import dev.hotbay.model.internal.serving.ServedModel;
import dev.hotbay.model.internal.snapshot.FileStamp;
import dev.hotbay.shared.text.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One file of the deploy folder, and the service made from it. Only the watching thread uses it. */
final class Deployment {
    private static final Logger LOG = LoggerFactory.getLogger(Deployment.class);

    /** A load that lacked memory is tried again only at every so many looks, as each try copies the files. */
    private static final int LOOKS_BETWEEN_TRIES = 20;

    private final Path file;
    private final ModelRuntime runtime;
    private final Supplier<Device> defaultDevice;
    private final Function<Model, Lease> publish;
    private @Nullable ServedModel model;
    private @Nullable Lease service;

    /** The files as they were at the last try, and at the last look. */
    private List<FileStamp> tried = List.of();

    private List<FileStamp> seen = List.of();
    private int looksUntilRetry;
    private volatile @Nullable String problem;

    Deployment(Path file, ModelRuntime runtime, Supplier<Device> defaultDevice, Function<Model, Lease> publish) {
        this.file = file;
        this.runtime = runtime;
        this.defaultDevice = defaultDevice;
        this.publish = publish;
    }

    /** Loads the files if they have changed, and have since stayed the same from one look to the next. */
    void look() {
        if (model != null && !(model.isOpen() && model.device().state() == DeviceState.READY)) {
            close();
            tried = List.of();
        }
        List<FileStamp> now = stamps();
        boolean settled = now.equals(seen);
        boolean due = looksUntilRetry > 0 && --looksUntilRetry == 0;
        seen = now;
        if (due && !settled) {
            looksUntilRetry = 1;
        } else if (settled && (due || !now.equals(tried)) && Files.exists(file)) {
            load();
        }
    }

    /** Why its file does not serve. */
    Optional<Status> status() {
        return Optional.ofNullable(problem).map(why -> new Status("model", ModelRuntime.stem(file), false, why));
    }

    void close() {
        if (service != null) {
            service.close();
            service = null;
        }
        if (model != null) {
            model.close();
            model = null;
        }
    }

    private void load() {
        List<FileStamp> folder = folderStamps();
        looksUntilRetry = 0;
        try {
            if (model == null) {
                model = runtime.open(file, defaultDevice.get(), ModelOptions.defaults());
                service = publish.apply(new DeployedModel(model));
            } else {
                model.replace(file).await();
            }
            problem = null;
            tried = model.originals();
            LOG.info(
                    "Serving the model {} on {}",
                    Text.printable(file.toString()),
                    model.device().id());
        } catch (RuntimeException e) {
            if (!(e instanceof ModelException)) {
                looksUntilRetry = e instanceof UnavailableException ? 1 : LOOKS_BETWEEN_TRIES;
            }
            String why = Text.printable(e.getMessage() + (model == null ? "" : " The earlier model goes on serving."));
            if (!why.equals(problem)) {
                LOG.warn("{} is not deployed. {}", Text.printable(String.valueOf(file.getFileName())), why);
            }
            problem = why;
            tried = folder;
        }
        seen = tried;
    }

    /** After a failure any file may be the missing one, such as external data that is copied second. */
    private List<FileStamp> stamps() {
        if (problem != null) {
            return folderStamps();
        }
        return tried.isEmpty()
                ? List.of(FileStamp.of(file))
                : tried.stream().map(stamp -> FileStamp.of(stamp.file())).toList();
    }

    private List<FileStamp> folderStamps() {
        try (Stream<Path> files = Files.walk(file.resolveSibling("").toAbsolutePath(), 2)) {
            return files.sorted().map(FileStamp::of).toList();
        } catch (IOException | UncheckedIOException _) {
            return List.of(FileStamp.of(file));
        }
    }
}
