package dev.hotbay.deploy.internal;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.JarInputStream;
import java.util.jar.Manifest;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;

/** Finds Hotbay's bundles in a folder, as jars and in stack files. A file that is half copied means what it did before. */
final class DeployFolder {
    /** The manifest header that tells a stack file from other Karaf archives. */
    private static final String STACK_HEADER = "Hotbay-Stack";

    private static final int MOST_BUNDLES = 100;

    private final Path path;
    private final Set<String> alsoWanted;
    private final Predicate<Path> isTaken;
    private Map<Path, Contents> files = Map.of();

    /**
     * @param alsoWanted symbolic names that count although they are not Hotbay's
     * @param isTaken whether another deployer has installed a file
     */
    DeployFolder(Path path, Set<String> alsoWanted, Predicate<Path> isTaken) {
        this.path = path;
        this.alsoWanted = alsoWanted;
        this.isTaken = isTaken;
    }

    /** Reads the files that have changed, and says whether there were any. */
    boolean rescan() throws IOException {
        Map<Path, Contents> found = new TreeMap<>();
        try (DirectoryStream<Path> listing = Files.newDirectoryStream(path, DeployFolder::isArchive)) {
            for (Path file : listing) {
                try {
                    found.put(file, read(file, files.get(file)));
                } catch (NoSuchFileException _) {
                    // It was deleted meanwhile.
                }
            }
        } catch (NoSuchFileException _) {
            // A folder that is gone holds nothing.
        }
        boolean changed = !found.equals(files);
        files = found;
        return changed;
    }

    List<Artifact> artifacts() {
        return files.values().stream()
                .flatMap(contents -> contents.artifacts.stream())
                .sorted(Artifact.START_ORDER)
                .toList();
    }

    /** One artifact of each id, in the order of starting. */
    Map<String, Artifact> byId() {
        Map<String, Artifact> distinct = new LinkedHashMap<>();
        artifacts().forEach(artifact -> distinct.putIfAbsent(artifact.id(), artifact));
        return distinct;
    }

    /** What is wrong with each file that cannot be read and is not growing, by its name. */
    Map<String, String> damage() {
        Map<String, String> damage = new TreeMap<>();
        files.forEach((file, contents) -> {
            if (contents.damage != null && contents.stalled) {
                damage.put(name(file), contents.damage);
            }
        });
        return damage;
    }

    /** Whether a file is a stack file or one of Hotbay's bundles. It reads only the manifest. */
    static boolean isWanted(Path file, Set<String> alsoWanted) throws IOException {
        if (!isArchive(file)) {
            return false;
        }
        if (isKar(file)) {
            return isStack(file);
        }
        try (var jar = new JarFile(file.toFile(), false)) {
            Attributes headers = headers(jar.getManifest());
            return Role.of(headers::getValue) != Role.OTHER
                    || alsoWanted.contains(Role.symbolicName(headers::getValue));
        }
    }

    private Contents read(Path file, @Nullable Contents before) throws IOException {
        BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
        var stamp = new Stamp(attributes.size(), attributes.lastModifiedTime(), attributes.fileKey());
        if (before != null && before.stamp.equals(stamp)) {
            return new Contents(stamp, before.artifacts, before.damage, before.damage != null);
        }
        try {
            if (isTaken.test(file) || !isWanted(file, alsoWanted)) {
                return new Contents(stamp, List.of(), null, false);
            }
            return new Contents(stamp, isKar(file) ? unpack(file) : List.of(Artifact.read(file, "")), null, false);
        } catch (IOException e) {
            return new Contents(
                    stamp,
                    before == null ? List.of() : before.artifacts,
                    ("%s cannot be read (%s), so nothing has changed. If it is not still being copied, copy it again or"
                                    + " delete it.")
                            .formatted(name(file), e.getMessage()),
                    false);
        }
    }

    private static List<Artifact> unpack(Path file) throws IOException {
        List<Artifact> artifacts = new ArrayList<>();
        // An archive's directory is at its end, so one that opens has been copied whole.
        try (var stack = new ZipFile(file.toFile())) {
            for (ZipEntry entry : Collections.list(stack.entries())) {
                if (entry.getName().endsWith(".jar")) {
                    if (artifacts.size() == MOST_BUNDLES) {
                        throw new IOException("it has more than " + MOST_BUNDLES + " bundles");
                    }
                    artifacts.add(Artifact.read(file, entry.getName()));
                }
            }
        }
        return artifacts;
    }

    /** Goes by the file's beginning, so that Karaf's own deployer does not get a stack that is half copied. */
    private static boolean isStack(Path file) {
        try (var beginning = new JarInputStream(Files.newInputStream(file), false)) {
            if (beginning.getManifest() != null) {
                return headers(beginning.getManifest()).getValue(STACK_HEADER) != null;
            }
            try (var whole = new JarFile(file.toFile(), false)) {
                return headers(whole.getManifest()).getValue(STACK_HEADER) != null;
            }
        } catch (IOException _) {
            return name(file).startsWith("hotbay");
        }
    }

    private static Attributes headers(@Nullable Manifest manifest) {
        return manifest == null ? new Attributes() : manifest.getMainAttributes();
    }

    private static boolean isArchive(Path file) {
        return name(file).matches("(?is)[^.].*\\.[jk]ar") && Files.isRegularFile(file);
    }

    private static boolean isKar(Path file) {
        return name(file).toLowerCase(Locale.ROOT).endsWith(".kar");
    }

    private static String name(Path file) {
        return Objects.toString(file.getFileName());
    }

    private record Stamp(
            long size, FileTime modified, @Nullable Object inode) {}

    /** @param stalled whether it is damaged, and was the same at the scan before */
    private record Contents(
            Stamp stamp, List<Artifact> artifacts, @Nullable String damage, boolean stalled) {}
}
