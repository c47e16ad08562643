package dev.hotbay.collective.internal.bootstrap;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.shared.folder.PrivateFolder;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The folder through which ranks pass small files, and which only the user can enter. */
record RendezvousFolder(Path path) {
    private static final String PURPOSE = "rendezvous";
    private static final Duration ABANDONED_AFTER = Duration.ofHours(1);

    /** Where the user's folder is, whether or not it exists. */
    static Path locate(Path parent) throws IOException {
        return PrivateFolder.locate(parent, PURPOSE);
    }

    /** Creates the user's folder, or checks the one that is there. */
    static RendezvousFolder open(Path parent) {
        try {
            return new RendezvousFolder(PrivateFolder.open(parent, PURPOSE));
        } catch (IOException e) {
            throw unusable(parent, e.toString());
        }
    }

    static CollectiveException unusable(Path folder, String reason) {
        return new CollectiveException("The ranks cannot meet in " + folder + ": " + reason
                + ". Put that right, or set collective.rendezvous_folder.");
    }

    /** Readers see all of the text or no file. */
    void write(String name, String text) throws IOException {
        Path draft = path.resolve(UUID.randomUUID() + ".draft");
        try {
            Files.write(draft, text.getBytes(StandardCharsets.UTF_8));
            Files.move(draft, path.resolve(name), StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    @Nullable
    String read(String name) throws IOException {
        try {
            return Files.readString(path.resolve(name));
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    void delete(String name) throws IOException {
        Files.deleteIfExists(path.resolve(name));
    }

    /** Deletes old failure notices, and what ranks left that were killed while they waited here. */
    void deleteAbandoned() {
        long cutoff = Instant.now().minus(ABANDONED_AFTER).toEpochMilli();
        for (File file : Objects.requireNonNullElse(path.toFile().listFiles(), new File[0])) {
            long modified = file.lastModified();
            if (modified != 0 && modified < cutoff) {
                file.delete();
            }
        }
    }
}
