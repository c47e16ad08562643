package dev.hotbay.safetensors.internal;

import static dev.hotbay.safetensors.internal.format.Malformed.quote;
import static dev.hotbay.safetensors.internal.format.Malformed.refusal;

import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.core.Scope;
import dev.hotbay.safetensors.internal.format.FileBytes;
import dev.hotbay.safetensors.internal.format.Header;
import dev.hotbay.safetensors.internal.format.HeaderReader;
import dev.hotbay.safetensors.internal.format.IndexReader;
import dev.hotbay.safetensors.internal.format.Limit;
import dev.hotbay.safetensors.internal.format.ModelFolder;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/** The open files of a checkpoint, be they one or many, with their headers checked against each other and the index. */
final class Shards implements AutoCloseable {
    private final Storage storage;
    private final Scope scope;
    private final Path path;
    private final List<StorageFile> files = new ArrayList<>();
    private final Map<String, StoredTensor> tensors = new LinkedHashMap<>();
    private final Map<String, String> metadata = new LinkedHashMap<>();

    private Shards(Storage storage, Scope scope, Path path) {
        this.storage = storage;
        this.scope = scope;
        this.path = path;
    }

    static Shards open(Storage storage, Scope scope, Path path) {
        var shards = new Shards(storage, scope, path);
        try {
            for (Path file : Files.isDirectory(path) ? ModelFolder.choose(path) : List.of(path)) {
                if (ModelFolder.isIndex(file)) {
                    shards.addIndexed(file);
                } else {
                    shards.add(file);
                }
            }
            return shards;
        } catch (RuntimeException | Error e) {
            shards.close();
            throw e;
        }
    }

    /** In the order of their bytes. */
    Collection<StoredTensor> tensors() {
        return tensors.values();
    }

    StoredTensor tensor(String name) {
        StoredTensor tensor = tensors.get(name);
        if (tensor == null) {
            throw noSuchTensor(name);
        }
        return tensor;
    }

    static IllegalArgumentException noSuchTensor(String name) {
        return new IllegalArgumentException("There is no tensor " + quote(name) + ". See contents() for the names.");
    }

    Map<String, String> metadata() {
        return Collections.unmodifiableMap(metadata);
    }

    @Override
    public void close() {
        for (StorageFile file : files) {
            file.close();
        }
    }

    private void addIndexed(Path index) {
        Map<String, Path> promised;
        try (StorageFile file = openFile(index)) {
            promised = IndexReader.read(new Bytes(file));
        }
        var shards = new TreeSet<>(promised.values());
        for (Path shard : shards) {
            if (Files.notExists(shard)) {
                throw refusal(index, "the shard " + shard + " is missing. Finish the download, or copy it there");
            }
        }
        for (Path shard : shards) {
            add(shard);
        }
        for (Map.Entry<String, Path> promise : promised.entrySet()) {
            StoredTensor found = tensors.get(promise.getKey());
            if (found == null || !found.file().path().equals(promise.getValue())) {
                throw refusal(
                        index,
                        "the index puts tensor " + quote(promise.getKey()) + " in " + promise.getValue()
                                + ", which does not hold it");
            }
        }
    }

    private void add(Path shard) {
        StorageFile file = openFile(shard);
        files.add(file);
        Header header = HeaderReader.read(new Bytes(file));
        if (tensors.size() + header.entries().size() > Limit.TENSORS.most()) {
            throw refusal(path, "it is past the " + Limit.TENSORS);
        }
        for (Header.Entry entry : header.entries()) {
            String name = entry.info().name();
            StoredTensor other = tensors.put(name, new StoredTensor(entry.info(), file, entry.position()));
            if (other != null) {
                throw refusal(
                        path,
                        quote(name) + " is a duplicate name, in " + other.file().path() + " and " + shard);
            }
        }
        for (Map.Entry<String, String> entry : header.metadata().entrySet()) {
            metadata.putIfAbsent(entry.getKey(), entry.getValue());
        }
    }

    private StorageFile openFile(Path file) {
        try {
            return storage.open(file, Storage.Mode.READ, scope);
        } catch (StorageException e) {
            throw Files.notExists(file)
                    ? refusal(file, "no such file or folder exists")
                    : new CheckpointException("Cannot load the checkpoint: " + e.getMessage(), e);
        }
    }

    private record Bytes(StorageFile file) implements FileBytes {
        @Override
        public Path path() {
            return file.path();
        }

        @Override
        public long size() {
            return file.size();
        }

        @Override
        public void read(long position, MemorySegment target) {
            file.readFully(position, target);
        }
    }
}
