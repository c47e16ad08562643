package dev.hotbay.testing;

import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.jspecify.annotations.Nullable;

/** The native libraries in this jar. They come built, since CUDA's emulator needs headers that cannot be passed on. */
final class Libraries {
    private static final String BUILD_THEM = " Build the emulators on this machine: in a checkout of Hotbay, with a C"
            + " compiler and micromamba on the path, run mvn install -DskipTests.";

    private static @Nullable Path folder;

    private Libraries() {}

    static synchronized Map<String, String> settings(String kind) {
        String failure = "Cannot emulate " + kind + ": ";
        try {
            if (folder == null) {
                folder = unpack(failure);
            }
            Path file = folder.resolve(kind + ".properties");
            if (!Files.exists(file)) {
                throw new IllegalStateException(failure + "this hotbay-testing was built without it." + BUILD_THEM);
            }
            load(folder.resolve("libemu-" + kind + ".so"), failure);
            return read(file);
        } catch (IOException e) {
            throw new IllegalStateException(
                    failure + "its libraries cannot be unpacked (" + e + "). Set java.io.tmpdir to a folder with room.",
                    e);
        }
    }

    private static Path unpack(String failure) throws IOException {
        String platform = System.getProperty("os.name") + "-" + System.getProperty("os.arch");
        InputStream archive = Libraries.class.getResourceAsStream(platform + ".zip");
        if (archive == null) {
            throw new IllegalStateException(failure + "this hotbay-testing has no libraries for " + platform
                    + ". They need Linux." + BUILD_THEM);
        }
        try (var entries = new ZipInputStream(archive)) {
            Path root = Files.createTempDirectory("hotbay-emulators-").toAbsolutePath();
            root.toFile().deleteOnExit();
            for (ZipEntry entry = entries.getNextEntry(); entry != null; entry = entries.getNextEntry()) {
                Path file = root.resolve(entry.getName());
                file.toFile().deleteOnExit();
                if (entry.isDirectory()) {
                    Files.createDirectories(file);
                } else {
                    Files.copy(entries, file);
                    file.toFile().setExecutable(true);
                }
            }
            return root;
        }
    }

    /** Hotbay takes a library that does not load for an absent vendor, and a test would then run on the host. */
    @SuppressWarnings("restricted")
    private static void load(Path library, String failure) {
        try {
            System.load(library.toString());
        } catch (UnsatisfiedLinkError e) {
            throw new IllegalStateException(
                    failure + e.getMessage() + ". If that folder is mounted noexec, set java.io.tmpdir to another."
                            + " Otherwise the C library is not the one that they were built for." + BUILD_THEM,
                    e);
        }
    }

    private static Map<String, String> read(Path file) throws IOException {
        Properties properties = new Properties();
        try (Reader text = Files.newBufferedReader(file)) {
            properties.load(text);
        }
        Map<String, String> settings = new HashMap<>();
        for (String key : properties.stringPropertyNames()) {
            String value = properties.getProperty(key);
            settings.put(
                    key, key.endsWith(".library") ? file.resolveSibling(value).toString() : value);
        }
        return Map.copyOf(settings);
    }
}
