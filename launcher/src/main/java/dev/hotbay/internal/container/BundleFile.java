package dev.hotbay.internal.container;

import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;

/** A bundle that is not installed yet: a jar, a jar inside another, or a folder of classes. */
public record BundleFile(URI location, Attributes headers) {
    /**
     * Reads a jar that the user named.
     *
     * @throws IllegalArgumentException if it is no bundle
     */
    public static BundleFile of(Path jar) {
        try (JarFile file = new JarFile(jar.toFile())) {
            Manifest manifest = file.getManifest();
            if (manifest == null || manifest.getMainAttributes().getValue(Constants.BUNDLE_SYMBOLICNAME) == null) {
                throw new IllegalArgumentException(
                        jar + " is not an OSGi bundle: its manifest has no Bundle-SymbolicName.");
            }
            return new BundleFile(jar.toAbsolutePath().toUri(), manifest.getMainAttributes());
        } catch (IOException e) {
            throw new IllegalArgumentException(jar + " cannot be read as a jar: " + e.getMessage(), e);
        }
    }

    /** The bundle that a manifest on the class path describes, if it describes one. */
    static Optional<BundleFile> describedBy(URL manifest) {
        try {
            URLConnection connection = manifest.openConnection();
            // A cached connection would keep the jar open after a web application is undeployed.
            connection.setUseCaches(false);
            try (InputStream in = connection.getInputStream()) {
                Attributes headers = new Manifest(in).getMainAttributes();
                if (headers.getValue(Constants.BUNDLE_SYMBOLICNAME) == null) {
                    return Optional.empty();
                }
                URI location = connection instanceof JarURLConnection jar
                        ? uri(jar.getJarFileURL())
                        : uri(manifest).resolve("..");
                return Optional.of(new BundleFile(location, headers));
            }
        } catch (IOException | URISyntaxException _) {
            // Another library's unreadable manifest is not Hotbay's concern; a missing bundle is reported by name.
            return Optional.empty();
        }
    }

    public String symbolicName() {
        return header(Constants.BUNDLE_SYMBOLICNAME).replaceFirst(";.*", "").strip();
    }

    String header(String name) {
        return Objects.requireNonNullElse(headers.getValue(name), "");
    }

    /** Installs it. A file is used where it lies, which saves copying every bundle at every start. */
    public Bundle install(BundleContext context) throws BundleException {
        if ("file".equals(location.getScheme())) {
            // Felix decodes percent escapes in a reference, and nothing else.
            return context.installBundle(
                    "reference:file:" + Path.of(location).toString().replace("%", "%25"));
        }
        try (InputStream in = location.toURL().openStream()) {
            return context.installBundle(location.toString(), in);
        } catch (IOException e) {
            throw new BundleException("Cannot read " + location, e);
        }
    }

    private static URI uri(URL url) throws URISyntaxException {
        try {
            return url.toURI();
        } catch (URISyntaxException _) {
            // Some class loaders leave the spaces in a path unescaped.
            return new URI(url.getProtocol(), null, url.getPath(), null);
        }
    }
}
