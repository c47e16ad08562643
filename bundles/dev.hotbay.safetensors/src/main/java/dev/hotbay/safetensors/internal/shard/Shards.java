package dev.hotbay.safetensors.internal.shard;

import static dev.hotbay.safetensors.internal.format.Malformed.quote;
import static dev.hotbay.safetensors.internal.format.Malformed.refusal;

import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.core.Scope;
import dev.hotbay.safetensors.internal.folder.ModelFiles;
import dev.hotbay.safetensors.internal.folder.ModelFolder;
import dev.hotbay.safetensors.internal.folder.ShardName;
import dev.hotbay.safetensors.internal.format.Header;
import dev.hotbay.safetensors.internal.format.HeaderReader;
import dev.hotbay.safetensors.internal.format.IndexReader;
import dev.hotbay.safetensors.internal.format.Limit;
import dev.hotbay.shared.text.Text;
import dev.hotbay.storage.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/** The files of a checkpoint, be they one or many, with their headers checked against each other and the index. */
public final class Shards implements AutoCloseable {
    /** Each open shard may take three descriptors, and other loads and the application need theirs. */
    private static final int DESCRIPTORS_PER_KEPT_SHARD = 16;

    private static final int ALWAYS_KEPT = 16;

    /** What marks a folder as a pipeline of diffusers. */
    private static final String PIPELINE_INDEX = "model_index.json";

    private final Path path;
    private final List<ShardFile> files = new ArrayList<>();
    private final List<StoredTensor> tensors = new ArrayList<>();
    private final List<TensorInfo> contents = new ArrayList<>();
    private final Map<String, String> metadata = new LinkedHashMap<>();

    /** Filled on need, which a whole load of one file never has. Guarded by this. */
    private final Map<String, StoredTensor> byName = new HashMap<>();

    private Shards(Path path) {
        this.path = path;
    }

    public static Shards open(Storage storage, Scope scope, Path path) {
        ModelFiles model = ModelFolder.resolve(path, index -> {
            try (var file = new ShardFile(storage, scope, index)) {
                return IndexReader.read(file);
            }
        });
        if (model.files().size() > Limit.SHARDS.max()) {
            throw refusal(path, "it is past the " + Limit.SHARDS);
        }
        long kept = model.files().size() <= ALWAYS_KEPT
                ? ALWAYS_KEPT
                : Math.max(ALWAYS_KEPT, descriptorLimit() / DESCRIPTORS_PER_KEPT_SHARD);
        var shards = new Shards(path);
        try {
            for (Path name : model.files()) {
                var file = new ShardFile(storage, scope, name);
                shards.files.add(file);
                shards.add(file, model.weightMap());
                if (shards.files.size() > 1) {
                    shards.byName();
                }
                if (shards.files.size() > kept) {
                    file.releaseDescriptor();
                }
            }
            shards.checkWeightMap(model);
            return shards;
        } catch (RuntimeException | Error e) {
            shards.close();
            throw e;
        }
    }

    /** A model's shard, or the file at a pipeline's top, may be just what a program wants; but it is an easy mistake. */
    public void warnIfPartial() {
        ShardName shard = files.size() == 1 && files.getFirst().path().equals(path) ? ShardName.of(path) : null;
        if (shard != null && shard.total() > 1) {
            LoggerFactory.getLogger(Shards.class)
                    .warn(
                            "{} is one of {} shards, and only its own tensors are loaded. For the whole model, name"
                                    + " its index or its folder.",
                            Text.printable(path.toString()),
                            shard.total());
        }
        if (!files.isEmpty() && Files.exists(path.resolve(PIPELINE_INDEX))) {
            LoggerFactory.getLogger(Shards.class)
                    .warn(
                            "{} is a pipeline, and only the weights at its top are loaded, from {}. For one of its"
                                    + " components, name that sub-folder.",
                            Text.printable(path.toString()),
                            Text.printable(
                                    String.valueOf(files.getFirst().path().getFileName())));
        }
    }

    public Path path() {
        return path;
    }

    /** In the order of their bytes. */
    public List<StoredTensor> tensors() {
        return Collections.unmodifiableList(tensors);
    }

    /** What the headers say of {@link #tensors()}. It refers to no file. */
    public List<TensorInfo> contents() {
        return Collections.unmodifiableList(contents);
    }

    public StoredTensor tensor(String name) {
        StoredTensor tensor = byName().get(name);
        if (tensor == null) {
            throw noSuchTensor(name);
        }
        return tensor;
    }

    public static IllegalArgumentException noSuchTensor(String name) {
        return new IllegalArgumentException("There is no tensor " + quote(name) + ". See contents() for the names.");
    }

    public Map<String, String> metadata() {
        return Collections.unmodifiableMap(metadata);
    }

    @Override
    public void close() {
        for (ShardFile file : files) {
            file.close();
        }
    }

    private void add(ShardFile file, Map<String, Path> weightMap) {
        Header header = HeaderReader.read(file);
        for (Header.Entry entry : header.entries()) {
            // Where the index gives a tensor to another shard, this copy is a stale one.
            if (weightMap.isEmpty()
                    || weightMap.getOrDefault(entry.info().name(), file.path()).equals(file.path())) {
                add(file, entry);
            }
        }
        if (tensors.size() > Limit.TENSORS.max()) {
            throw refusal(path, "it is past the " + Limit.TENSORS);
        }
        for (Map.Entry<String, String> entry : header.metadata().entrySet()) {
            metadata.putIfAbsent(entry.getKey(), entry.getValue());
        }
    }

    private void add(ShardFile file, Header.Entry entry) {
        tensors.add(new StoredTensor(entry.info(), file, entry.position()));
        contents.add(entry.info());
    }

    /** Brings the map up to date, and refuses a name that two files have. */
    private synchronized Map<String, StoredTensor> byName() {
        while (byName.size() < tensors.size()) {
            StoredTensor tensor = tensors.get(byName.size());
            StoredTensor other = byName.put(tensor.info().name(), tensor);
            if (other != null) {
                throw refusal(
                        path,
                        quote(tensor.info().name()) + " is a duplicate name, in "
                                + other.file().path() + " and " + tensor.file().path()
                                + ", and no index says which one counts");
            }
        }
        return byName;
    }

    private void checkWeightMap(ModelFiles model) {
        for (Map.Entry<String, Path> entry : model.weightMap().entrySet()) {
            if (!byName().containsKey(entry.getKey())) {
                throw refusal(
                        model.source(),
                        "the index puts tensor " + quote(entry.getKey()) + " in " + entry.getValue()
                                + ", which does not hold it");
            }
        }
    }

    /** The soft limit on open files, or 0 where that cannot be told. */
    private static long descriptorLimit() {
        try {
            Matcher limit = Pattern.compile("Max open files +(\\d{1,18})")
                    .matcher(Files.readString(Path.of("/proc/self/limits")));
            return limit.find() ? Long.parseLong(limit.group(1)) : 0;
        } catch (IOException e) {
            return 0;
        }
    }
}
