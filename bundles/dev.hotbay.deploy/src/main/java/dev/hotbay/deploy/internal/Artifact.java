package dev.hotbay.deploy.internal;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipInputStream;
import org.osgi.framework.Bundle;
import org.osgi.framework.Constants;
import org.osgi.framework.Version;

/**
 * One bundle in a deploy folder.
 *
 * @param entry its place in a stack file, or empty if the file is the bundle
 * @param checksum tells two builds of one version apart
 */
record Artifact(String name, Version version, Role role, Path file, String entry, long checksum) {
    /** The highest version goes first, so that a lower one never serves in between. */
    static final Comparator<Artifact> START_ORDER =
            Comparator.comparing(Artifact::role).thenComparing(Artifact::version, Comparator.reverseOrder());

    /** Reads the whole bundle, so that a damaged one is found before anything is stopped for it. */
    static Artifact read(Path file, String entry) throws IOException {
        Attributes headers = new Attributes();
        CRC32 checksum = new CRC32();
        try (var jar = new ZipInputStream(new CheckedInputStream(open(file, entry), checksum))) {
            for (ZipEntry each = jar.getNextEntry(); each != null; each = jar.getNextEntry()) {
                if (each.getName().equalsIgnoreCase(JarFile.MANIFEST_NAME)) {
                    headers = new Manifest(jar).getMainAttributes();
                }
            }
            String name = Role.symbolicName(headers::getValue);
            if (name.isEmpty()) {
                throw new ZipException(entry + " is not an OSGi bundle");
            }
            Version version = Version.parseVersion(headers.getValue(Constants.BUNDLE_VERSION));
            return new Artifact(name, version, Role.of(headers::getValue), file, entry, checksum.getValue());
        } catch (IllegalArgumentException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    static String id(Bundle bundle) {
        return bundle.getSymbolicName() + " " + bundle.getVersion();
    }

    /** A framework holds one bundle of each id. */
    String id() {
        return name + " " + version;
    }

    InputStream open() throws IOException {
        return open(file, entry);
    }

    /** Whether the bundle has each of its entries, unchanged. */
    boolean isInstalledAs(Bundle bundle) throws IOException {
        try (var jar = new ZipInputStream(open())) {
            for (ZipEntry each = jar.getNextEntry(); each != null; each = jar.getNextEntry()) {
                if (!each.isDirectory() && !holds(bundle, each.getName(), jar)) {
                    return false;
                }
            }
            return true;
        }
    }

    private static boolean holds(Bundle bundle, String name, InputStream expected) throws IOException {
        URL installed = bundle.getEntry(name);
        if (installed == null) {
            return false;
        }
        try (InputStream in = installed.openStream()) {
            return Arrays.equals(in.readAllBytes(), expected.readAllBytes());
        }
    }

    private static InputStream open(Path file, String entry) throws IOException {
        InputStream in = new BufferedInputStream(Files.newInputStream(file));
        if (entry.isEmpty()) {
            return in;
        }
        var stack = new ZipInputStream(in);
        try {
            for (ZipEntry each = stack.getNextEntry(); each != null; each = stack.getNextEntry()) {
                if (each.getName().equals(entry)) {
                    return stack;
                }
            }
            throw new ZipException(entry + " is missing");
        } catch (IOException | RuntimeException e) {
            stack.close();
            throw e;
        }
    }
}
