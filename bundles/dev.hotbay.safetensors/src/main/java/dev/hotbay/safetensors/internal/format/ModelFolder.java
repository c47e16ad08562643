package dev.hotbay.safetensors.internal.format;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the checkpoint in a model's folder. */
public final class ModelFolder {
    private static final String FILE = ".safetensors";
    private static final String INDEX = ".safetensors.index.json";
    private static final Pattern NUMBERED = Pattern.compile("(?i)(.*)-(\\d{1,6})-of-(\\d{1,6})\\.safetensors");
    private static final int NAMES_SHOWN = 4;

    private ModelFolder() {}

    public static boolean isIndex(Path file) {
        return name(file).endsWith(".json");
    }

    /** Returns one index, one file, or all the shards of a numbered set. Anything else would be a guess. */
    public static List<Path> choose(Path folder) {
        List<Path> files = list(folder);
        List<Path> indexes = endingIn(files, INDEX);
        List<Path> plain = endingIn(files, FILE);
        for (List<Path> kind : List.of(indexes, plain)) {
            for (Path file : kind) {
                if (name(file).equals("model" + INDEX) || name(file).equals("model" + FILE)) {
                    return List.of(file);
                }
            }
        }
        List<Path> candidates = indexes.isEmpty() ? plain : indexes;
        if (candidates.isEmpty()) {
            boolean pickles = !endingIn(files, ".bin").isEmpty()
                    || !endingIn(files, ".pt").isEmpty();
            throw Malformed.refusal(
                    folder,
                    "the folder holds no " + FILE + " file"
                            + (pickles ? ". Its .bin or .pt files may be pickles; convert them to safetensors" : ""));
        }
        if (isNumberedSet(folder, candidates) || candidates.size() == 1) {
            return candidates;
        }
        List<String> names = candidates.stream()
                .limit(NAMES_SHOWN)
                .map(file -> String.valueOf(file.getFileName()))
                .toList();
        throw Malformed.refusal(
                folder, "the folder holds " + candidates.size() + " checkpoints, among them " + names + ". Name one");
    }

    /** Whether the files are shards 1 to n of n. A set with some missing is refused. */
    private static boolean isNumberedSet(Path folder, List<Path> files) {
        Matcher first = NUMBERED.matcher(String.valueOf(files.getFirst().getFileName()));
        if (!first.matches()) {
            return false;
        }
        List<Integer> numbers = new ArrayList<>();
        for (Path file : files) {
            Matcher shard = NUMBERED.matcher(String.valueOf(file.getFileName()));
            if (!shard.matches()
                    || !shard.group(1).equals(first.group(1))
                    || !shard.group(3).equals(first.group(3))) {
                return false;
            }
            numbers.add(Integer.parseInt(shard.group(2)));
        }
        numbers.sort(null);
        int total = Integer.parseInt(first.group(3));
        int lowest = Math.min(numbers.getFirst(), 1);
        for (int at = 0; at < total; at++) {
            if (at == numbers.size() || numbers.get(at) != lowest + at) {
                String number = String.format(Locale.ROOT, "%0" + first.group(2).length() + "d", lowest + at);
                throw Malformed.refusal(
                        folder,
                        "the shard " + first.group(1) + "-" + number + "-of-" + first.group(3) + FILE + " is missing");
            }
        }
        return true;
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
            throw Malformed.refusal(folder, "the folder cannot be listed (" + e + ")");
        }
        files.sort(null);
        return files;
    }

    private static List<Path> endingIn(List<Path> files, String suffix) {
        return files.stream().filter(file -> name(file).endsWith(suffix)).toList();
    }

    private static String name(Path file) {
        return String.valueOf(file.getFileName()).toLowerCase(Locale.ROOT);
    }
}
