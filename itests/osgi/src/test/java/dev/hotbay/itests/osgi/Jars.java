package dev.hotbay.itests.osgi;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds bundles on the test class path, and makes new ones. */
final class Jars {
    private Jars() {}

    static Path root() {
        return Path.of(System.getProperty("hotbay.root"));
    }

    static Stream<Path> classPath() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(Path::of);
    }

    static Path of(String artifact) {
        return classPath()
                .filter(jar -> jar.getFileName().toString().matches(Pattern.quote(artifact) + "-\\d.*\\.jar"))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(artifact + " is not packaged. Run mvn verify."));
    }

    /** One of Hotbay's bundles, such as {@code driver.host}. */
    static Path hotbay(String name) {
        return of("dev.hotbay." + name);
    }

    /** The same bundle under another version. */
    static byte[] revision(String name, String version) throws IOException {
        return edited(name, Map.of("Bundle-Version", version));
    }

    static byte[] edited(String name, Map<String, String> headers) throws IOException {
        return edited(name, headers, Map.of());
    }

    static byte[] edited(String name, Map<String, String> headers, Map<String, byte[]> replaced) throws IOException {
        try (var jar = new JarFile(hotbay(name).toFile())) {
            Manifest manifest = jar.getManifest();
            headers.forEach(manifest.getMainAttributes()::putValue);
            Map<String, byte[]> entries = new TreeMap<>();
            for (JarEntry entry : Collections.list(jar.entries())) {
                if (!entry.getName().equals(JarFile.MANIFEST_NAME)) {
                    entries.put(entry.getName(), jar.getInputStream(entry).readAllBytes());
                }
            }
            entries.putAll(replaced);
            return write(manifest, entries);
        }
    }

    /** A bundle that imports Hotbay's API. */
    static byte[] bundle(String name, Map<String, String> headers, Map<String, byte[]> entries) throws IOException {
        var manifest = new Manifest();
        Attributes main = manifest.getMainAttributes();
        main.putValue("Manifest-Version", "1.0");
        main.putValue("Bundle-ManifestVersion", "2");
        main.putValue("Bundle-SymbolicName", name);
        main.putValue(
                "Import-Package",
                "dev.hotbay.core,dev.hotbay.device,dev.hotbay.device.spi,dev.hotbay.pinned,org.osgi.framework");
        headers.forEach(main::putValue);
        return write(manifest, entries);
    }

    private static byte[] write(Manifest manifest, Map<String, byte[]> entries) throws IOException {
        var bytes = new ByteArrayOutputStream();
        try (var jar = new JarOutputStream(bytes, manifest)) {
            jar.setLevel(0);
            for (var entry : entries.entrySet()) {
                jar.putNextEntry(new JarEntry(entry.getKey()));
                jar.write(entry.getValue());
            }
        }
        return bytes.toByteArray();
    }
}
