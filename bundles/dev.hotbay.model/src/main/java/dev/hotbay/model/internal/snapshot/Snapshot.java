package dev.hotbay.model.internal.snapshot;

import dev.hotbay.model.ModelException;
import dev.hotbay.shared.folder.ScratchFolder;
import dev.hotbay.shared.text.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** A copy of a model's files. Links would not do, as a file may be overwritten in place. */
public final class Snapshot implements AutoCloseable {
    private final List<FileStamp> originals = new ArrayList<>();
    private final ScratchFolder scratch;
    private final Path file;

    private Snapshot(ScratchFolder scratch, Path original) {
        this.scratch = scratch;
        file = scratch.path().resolve("model").resolve(String.valueOf(original.getFileName()));
    }

    /**
     * Copies a model.
     *
     * @param externalFiles reads from the copy which other files belong to it
     */
    public static Snapshot take(Path model, SnapshotFolders folders, Function<Path, List<Path>> externalFiles) {
        try {
            checkReadable(model, "It");
            return take(model.toAbsolutePath(), folders, externalFiles, Files.size(model));
        } catch (IOException | UncheckedIOException e) {
            throw new ModelException("Its snapshot could not be made: " + e + ". Check the file, and the disk.", e);
        }
    }

    public Path file() {
        return file;
    }

    /** The files that it was taken from, as they were then. */
    public List<FileStamp> originals() {
        return List.copyOf(originals);
    }

    @Override
    public void close() {
        scratch.close();
    }

    private static Snapshot take(
            Path model, SnapshotFolders folders, Function<Path, List<Path>> externalFiles, long room)
            throws IOException {
        Snapshot snapshot = new Snapshot(folders.create(room), model);
        boolean complete = false;
        long bytes = 0;
        try {
            snapshot.copy(model, snapshot.file);
            List<Path> others = externalFiles.apply(snapshot.file).stream()
                    .map(Path::normalize)
                    .filter(other -> !other.equals(model.getFileName()))
                    .distinct()
                    .toList();
            for (Path other : others) {
                bytes += Files.size(checkExternal(model, other));
            }
            if (bytes < room || SnapshotFolders.hasRoom(snapshot.scratch.path(), bytes)) {
                for (Path other : others) {
                    snapshot.copy(model.resolveSibling(other), snapshot.file.resolveSibling(other));
                }
                if (!snapshot.originals.stream().allMatch(FileStamp::isCurrent)) {
                    throw new ModelException("It changed while it was being read. Try again once it is complete.");
                }
                complete = true;
                return snapshot;
            }
        } finally {
            if (!complete) {
                snapshot.close();
            }
        }
        return take(model, folders, externalFiles, bytes + Files.size(model)); // Only now is the whole size known.
    }

    private void copy(Path from, Path to) throws IOException {
        originals.add(FileStamp.of(from));
        Files.createDirectories(to.resolveSibling("").toAbsolutePath());
        Files.copy(from, to);
    }

    private static Path checkExternal(Path model, Path other) throws IOException {
        String what = "Its external file " + Text.printable(other.toString());
        if (other.isAbsolute() || other.startsWith("..")) {
            throw new ModelException(what + " lies outside its folder. Save the model with its data beside it.");
        }
        checkReadable(model.resolveSibling(other), what);
        // A download cache links both the model and its data into one other folder.
        Path real = model.resolveSibling(other).toRealPath();
        if (!real.startsWith(model.resolveSibling("").toRealPath())
                && !real.startsWith(model.toRealPath().resolveSibling(""))) {
            throw new ModelException(what + " is a link that leads out of its folder. Copy the data beside the model.");
        }
        return model.resolveSibling(other);
    }

    private static void checkReadable(Path file, String what) {
        if (!Files.isRegularFile(file)) {
            throw new ModelException(what + (Files.exists(file) ? " is not a file." : " does not exist."));
        }
        if (!Files.isReadable(file)) {
            throw new ModelException(what + " cannot be read: permission denied.");
        }
    }
}
