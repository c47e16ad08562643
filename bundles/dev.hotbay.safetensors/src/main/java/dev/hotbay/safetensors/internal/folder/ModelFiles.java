package dev.hotbay.safetensors.internal.folder;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * All the files of one model, whether or not they are there.
 *
 * @param source its index, or else its first file
 * @param title what a message calls it
 * @param stem its name in lower case, with any variant and without shard numbers or extension: {@code model.fp16}
 * @param files in the order of loading
 * @param weightMap the shard of each tensor; empty without an index
 */
public record ModelFiles(Path source, String title, String stem, List<Path> files, Map<String, Path> weightMap) {
    static ModelFiles single(Path file) {
        return new ModelFiles(file, ModelFolder.name(file), stem(ModelFolder.name(file)), List.of(file), Map.of());
    }

    static ModelFiles indexed(Path index, Map<String, Path> weightMap, Collection<Path> unlisted) {
        var files = new TreeSet<>(weightMap.values());
        files.addAll(unlisted);
        return new ModelFiles(
                index, ModelFolder.name(index), stem(ModelFolder.name(index)), List.copyOf(files), weightMap);
    }

    /** The files that are there, of one set, which counts from 1 or, if it has such a file, from 0. */
    static ModelFiles numbered(List<Path> present) {
        Path first = present.getFirst();
        ShardName name = Objects.requireNonNull(ShardName.of(first));
        var byNumber = new TreeMap<Integer, Path>();
        present.forEach(
                file -> byNumber.put(Objects.requireNonNull(ShardName.of(file)).number(), file));
        int lowest = Math.min(byNumber.firstKey(), 1);
        var files = new TreeSet<>(present);
        for (int number = lowest; number < lowest + name.total(); number++) {
            if (!byNumber.containsKey(number)) {
                files.add(first.resolveSibling(name.sibling(number)));
            }
        }
        return new ModelFiles(first, name.set(), stem(name.stem()), List.copyOf(files), Map.of());
    }

    /** A link to a blob that was never downloaded counts as missing. */
    List<Path> missing() {
        return files.stream().filter(Files::notExists).toList();
    }

    boolean isIndexed() {
        return !weightMap.isEmpty();
    }

    private static String stem(String name) {
        return ModelFolder.lowerCase(name).replaceAll("\\.(safetensors|index|json)(?=\\.|$)", "");
    }
}
