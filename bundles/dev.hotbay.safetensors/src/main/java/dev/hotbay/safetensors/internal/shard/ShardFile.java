package dev.hotbay.safetensors.internal.shard;

import static dev.hotbay.safetensors.internal.format.Malformed.refusal;

import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.core.Scope;
import dev.hotbay.safetensors.internal.format.FileBytes;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One file of a checkpoint. It is kept open, or, where descriptors would run out, opened for each use and checked to be
 * the file whose header was read.
 */
public final class ShardFile implements FileBytes, AutoCloseable {
    private final Storage storage;
    private final Scope scope;
    private final Path path;
    private final @Nullable Identity identity;
    private volatile @Nullable StorageFile kept;

    private record Identity(@Nullable Object inode, long size, FileTime modified) {}

    ShardFile(Storage storage, Scope scope, Path path) {
        this.storage = storage;
        this.scope = scope;
        this.path = path;
        // Before the file is opened, so that a replacement in between counts as a change.
        this.identity = identify();
        this.kept = open();
    }

    /** From now on, each use opens the file anew. */
    void releaseDescriptor() {
        close();
        kept = null;
    }

    /** A transfer that the action starts holds the file by itself. */
    public <T> T use(Function<StorageFile, T> action) {
        StorageFile open = kept;
        if (open != null) {
            return action.apply(open);
        }
        try (StorageFile reopened = open()) {
            if (identity == null || !identity.equals(identify())) {
                throw refusal(
                        path,
                        "the file has changed since its header was read. Open the checkpoint again, or raise"
                                + " ulimit -n so that all its shards stay open");
            }
            return action.apply(reopened);
        }
    }

    @Override
    public Path path() {
        return path;
    }

    @Override
    public long size() {
        return use(StorageFile::size);
    }

    @Override
    public void read(long position, MemorySegment target) {
        use(file -> {
            file.readFully(position, target);
            return target;
        });
    }

    @Override
    public void close() {
        StorageFile open = kept;
        if (open != null) {
            open.close();
        }
    }

    private StorageFile open() {
        try {
            return storage.open(path, Storage.Mode.READ, scope);
        } catch (StorageException e) {
            throw Files.notExists(path)
                    ? refusal(path, "no such file or folder exists")
                    : new CheckpointException("Cannot load the checkpoint: " + e.getMessage(), e);
        }
    }

    private @Nullable Identity identify() {
        try {
            BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class);
            return new Identity(file.fileKey(), file.size(), file.lastModifiedTime());
        } catch (IOException e) {
            return null;
        }
    }
}
