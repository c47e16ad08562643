package dev.hotbay.safetensors.internal.folder;

import static dev.hotbay.safetensors.internal.format.Malformed.refusal;

import dev.hotbay.checkpoint.CheckpointException;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Chooses the model that a path means. It follows the libraries' conventions, and never guesses beyond them. */
public final class ModelFolder {
    static final String EXTENSION = ".safetensors";

    private static final String PLAIN_INDEX = EXTENSION + ".index.json";

    /** A variant follows "index"; older versions of diffusers put it before. */
    private static final Pattern INDEX = Pattern.compile("(?s).*\\.safetensors(\\..+)?\\.index(\\..+)?\\.json");

    /** What transformers and diffusers load when no variant is asked for, whatever else is in the folder. */
    private static final List<String> DEFAULT_STEMS = List.of("model", "diffusion_pytorch_model");

    /** Any word may name a variant, but "llama-3.1" is none of "llama-3", so only the customary ones count. */
    private static final Pattern VARIANT =
            Pattern.compile("(?s)(.+)\\.((fp|bf|int|float|bfloat)\\d+\\w*|(non[-_])?ema)");

    /** Mistral's copy of the same weights under other names, and PEFT's additions to them. */
    private static final Pattern COMPANION = Pattern.compile("(?s)(consolidated|adapter_model)(\\..*)?");

    private static final int NAMES_SHOWN = 6;

    private final Path folder;
    private final Function<Path, Map<String, Path>> indexReader;
    private final List<Path> entries;

    private ModelFolder(Path folder, Function<Path, Map<String, Path>> indexReader) {
        this.folder = folder;
        this.indexReader = indexReader;
        this.entries = list(folder);
    }

    /**
     * Returns a model of which no shard is missing. A file that is named is taken alone, even if it is a shard.
     *
     * @param indexReader gives an index's shard of each tensor
     */
    public static ModelFiles resolve(Path path, Function<Path, Map<String, Path>> indexReader) {
        boolean isFolder = Files.isDirectory(path);
        if (!isFolder && !lowerCase(name(path)).endsWith(".json")) {
            return ModelFiles.single(path);
        }
        ModelFiles model = isFolder
                ? new ModelFolder(path, indexReader).choose()
                : ModelFiles.indexed(path, indexReader.apply(path), List.of());
        List<Path> missing = model.missing();
        if (missing.isEmpty()) {
            return model;
        }
        Path folder = isFolder ? path : path.resolveSibling(".");
        throw refusal(
                model.isIndexed() ? model.source() : path,
                "the shard " + missing.getFirst() + " is missing"
                        + (missing.size() > 1 ? ", with " + (missing.size() - 1) + " more" : "")
                        + ". Finish the download, or copy it there" + alternatives(folder, model, indexReader));
    }

    private ModelFiles choose() {
        List<Path> plainIndexes = named(name -> name.endsWith(PLAIN_INDEX));
        List<Path> standardIndex = named(name -> name.equals("model" + PLAIN_INDEX));
        List<Path> standardFile = named(name -> name.equals("model" + EXTENSION));
        if (standardIndex.isEmpty() && !standardFile.isEmpty()) {
            return ModelFiles.single(standardFile.getFirst());
        }
        if (!standardIndex.isEmpty() || plainIndexes.size() == 1) {
            Path index = (standardIndex.isEmpty() ? plainIndexes : standardIndex).getFirst();
            return ModelFiles.indexed(index, indexReader.apply(index), List.of());
        }
        List<ModelFiles> models = models();
        List<ModelFiles> preferred = preferred(models);
        if (preferred.size() == 1) {
            return preferred.getFirst();
        }
        if (!models.isEmpty()) {
            throw refusal(
                    folder,
                    "the folder holds " + models.size() + " checkpoints: " + titles(models)
                            + ". Name the file or index of one, or give its files a folder of their own"
                            + subfolders());
        }
        boolean pickles =
                !named(name -> name.matches("(?s).*\\.(bin|pt|pth|ckpt)")).isEmpty();
        throw refusal(
                folder,
                "the folder holds no " + EXTENSION + " file"
                        + (pickles ? ". Its .bin or .pt files may be pickles; convert them to safetensors" : "")
                        + subfolders());
    }

    /** Each index with the files that it names, then each numbered set and each single file that is left. */
    private List<ModelFiles> models() {
        List<ModelFiles> unindexed = unindexed();
        List<ModelFiles> models = new ArrayList<>();
        List<ModelFiles> orphans = new ArrayList<>();
        Set<Path> claimed = new HashSet<>();
        for (Path index : named(INDEX.asMatchPredicate())) {
            boolean plain = lowerCase(name(index)).endsWith(PLAIN_INDEX);
            Map<String, Path> weightMap;
            try {
                weightMap = indexReader.apply(index);
            } catch (CheckpointException e) {
                // A variant's spoilt index does not stand in the way of files that tell by themselves what is whole.
                if (plain || unindexed.isEmpty() || e.getCause() != null) {
                    throw e;
                }
                continue;
            }
            Set<Path> shards = new HashSet<>(weightMap.values());
            List<Path> restOfTheirSets = unindexed.stream()
                    .filter(set -> !Collections.disjoint(shards, set.files()))
                    .flatMap(set -> set.files().stream())
                    .toList();
            ModelFiles model = ModelFiles.indexed(index, weightMap, restOfTheirSets);
            claimed.addAll(model.files());
            // Download filters often let every JSON file through, and so the index of a variant that was not wanted.
            (plain || model.missing().size() < model.files().size() ? models : orphans).add(model);
        }
        unindexed.stream().filter(set -> !claimed.contains(set.source())).forEach(models::add);
        return models.isEmpty() ? orphans : models;
    }

    private List<ModelFiles> unindexed() {
        List<ModelFiles> models = new ArrayList<>();
        Map<String, List<Path>> sets = new LinkedHashMap<>();
        for (Path file : named(name -> name.endsWith(EXTENSION))) {
            ShardName shard = ShardName.of(file);
            if (shard == null) {
                models.add(ModelFiles.single(file));
            } else {
                sets.computeIfAbsent(shard.set(), _ -> new ArrayList<>()).add(file);
            }
        }
        sets.values().forEach(files -> models.add(ModelFiles.numbered(files)));
        return models;
    }

    /** Leaves out each model that the conventions rank below another. */
    private static List<ModelFiles> preferred(List<ModelFiles> models) {
        Set<String> stems = models.stream().map(ModelFiles::stem).collect(Collectors.toSet());
        Set<String> indexed = models.stream()
                .filter(ModelFiles::isIndexed)
                .map(ModelFiles::stem)
                .collect(Collectors.toSet());
        boolean hasDefault = !Collections.disjoint(stems, DEFAULT_STEMS);
        boolean hasDefaultVariant = stems.stream().anyMatch(stem -> DEFAULT_STEMS.contains(base(stem)));
        return models.stream()
                .filter(model -> model.isIndexed() || !indexed.contains(model.stem()))
                .filter(model -> !hasDefault || DEFAULT_STEMS.contains(model.stem()))
                .filter(model -> base(model.stem()).equals(model.stem()) || !stems.contains(base(model.stem())))
                .filter(model ->
                        !hasDefaultVariant || !COMPANION.matcher(model.stem()).matches())
                .toList();
    }

    private static String base(String stem) {
        Matcher variant = VARIANT.matcher(stem);
        return variant.matches() ? variant.group(1) : stem;
    }

    /** Names the whole models beside one that is not. It is only a hint, so it never fails. */
    private static String alternatives(Path folder, ModelFiles broken, Function<Path, Map<String, Path>> indexReader) {
        Set<String> ownFiles = broken.files().stream().map(ModelFolder::name).collect(Collectors.toSet());
        try {
            List<ModelFiles> whole = new ModelFolder(folder, indexReader)
                    .models().stream()
                            .filter(model -> model.missing().isEmpty()
                                    && !ownFiles.contains(name(model.files().getFirst())))
                            .toList();
            return whole.isEmpty() ? "" : ". Or name other weights that are whole in that folder: " + titles(whole);
        } catch (CheckpointException e) {
            return "";
        }
    }

    /** A pipeline keeps each component in a folder, and a download cache each revision in one under "snapshots". */
    private String subfolders() {
        List<String> holding = new ArrayList<>();
        for (Path entry : entries) {
            for (Path candidate : name(entry).equals("snapshots") ? tryList(entry) : List.of(entry)) {
                if (tryList(candidate).stream()
                        .map(file -> lowerCase(name(file)))
                        .anyMatch(name -> name.endsWith(EXTENSION) || name.equals("model_index.json"))) {
                    holding.add(folder.relativize(candidate).toString());
                }
            }
        }
        return holding.isEmpty() ? "" : ". Its sub-folders with weights load one by one: " + shown(holding);
    }

    private static String titles(List<ModelFiles> models) {
        return shown(models.stream().map(ModelFiles::title).toList());
    }

    private static String shown(List<String> names) {
        return String.join(", ", names.subList(0, Math.min(names.size(), NAMES_SHOWN)))
                + (names.size() > NAMES_SHOWN ? " and " + (names.size() - NAMES_SHOWN) + " more" : "");
    }

    private List<Path> named(Predicate<String> lowerCaseName) {
        return entries.stream()
                .filter(file -> lowerCaseName.test(lowerCase(name(file))))
                .toList();
    }

    private static List<Path> tryList(Path folder) {
        try {
            return Files.isDirectory(folder) ? list(folder) : List.of();
        } catch (CheckpointException e) {
            return List.of();
        }
    }

    private static List<Path> list(Path folder) {
        List<Path> files = new ArrayList<>();
        try (DirectoryStream<Path> listing = Files.newDirectoryStream(folder)) {
            for (Path file : listing) {
                // Hidden files include the "._" twins that macOS leaves on other file systems.
                if (!name(file).startsWith(".")) {
                    files.add(file);
                }
            }
        } catch (IOException | DirectoryIteratorException e) {
            throw refusal(folder, "the folder cannot be listed (" + e + ")");
        }
        files.sort(null);
        return files;
    }

    static String name(Path file) {
        return String.valueOf(file.getFileName());
    }

    static String lowerCase(String name) {
        return name.toLowerCase(Locale.ROOT);
    }
}
