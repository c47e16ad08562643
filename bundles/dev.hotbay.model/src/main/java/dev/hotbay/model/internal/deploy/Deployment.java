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

    private static final int MOST_LOOKS_BETWEEN_TRIES = 240;

    private final Path file;
    private final ModelRuntime runtime;
    private final Supplier<Device> defaultDevice;
    private final Function<Model, Lease> publish;
    private @Nullable ServedModel model;
    private @Nullable Lease service;

    /** The files as they were at the last try, and at the last look. */
    private List<FileStamp> tried = List.of();

    private List<FileStamp> seen = List.of();
    private String triedDevice = "";
    private int looksUntilRetry;
    private int looksBetweenTries = LOOKS_BETWEEN_TRIES;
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
        if (model != null && defaultDeviceHasChanged()) {
            load();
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
            Device device = defaultDevice.get();
            triedDevice = device.id();
            if (model != null && model.device().id().equals(triedDevice)) {
                model.replace(file).await();
            } else {
                model = openAndPublish(device);
            }
            problem = null;
            looksBetweenTries = LOOKS_BETWEEN_TRIES;
            tried = model.originals();
            LOG.info(
                    "Serving the model {} on {}",
                    Text.printable(file.toString()),
                    model.device().id());
        } catch (RuntimeException | LinkageError | OutOfMemoryError e) {
            if (e instanceof UnavailableException) {
                looksUntilRetry = 1;
            } else if (!(e instanceof ModelException)) {
                looksUntilRetry = looksBetweenTries;
                looksBetweenTries = Math.min(2 * looksBetweenTries, MOST_LOOKS_BETWEEN_TRIES);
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

    /** The earlier model, on another device, goes only once this one serves. */
    private ServedModel openAndPublish(Device device) {
        ServedModel opened = runtime.open(file, device, ModelOptions.defaults());
        try {
            Lease published = publish.apply(new DeployedModel(opened));
            close();
            service = published;
            return opened;
        } catch (RuntimeException | Error e) {
            opened.close();
            throw e;
        }
    }

    /** An accelerator's driver may start after the host's, or come back from an update. */
    private boolean defaultDeviceHasChanged() {
        try {
            return !defaultDevice.get().id().equals(triedDevice);
        } catch (RuntimeException _) {
            return false; // There is none for now.
        }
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
