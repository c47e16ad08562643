package dev.hotbay.demo.internal;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.jar.JarEntry;
import java.util.jar.JarInputStream;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.Version;

/** A running driver bundle, and what an operator does with one. */
record DriverBundle(BundleContext context, URI jar, Bundle bundle) {
    static DriverBundle install(BundleContext context, URI jar) throws IOException, BundleException {
        try (InputStream in = jar.toURL().openStream()) {
            return start(context, jar, jar.toString(), in);
        }
    }

    /** Installs the same code under the next version, beside this revision. */
    DriverBundle installNextRevision() throws IOException, BundleException {
        Version next = new Version(
                version().getMajor(), version().getMinor(), version().getMicro() + 1);
        ByteArrayOutputStream copy = new ByteArrayOutputStream();
        try (JarInputStream in = new JarInputStream(jar.toURL().openStream())) {
            Manifest manifest = in.getManifest();
            manifest.getMainAttributes().putValue(Constants.BUNDLE_VERSION, next.toString());
            try (JarOutputStream out = new JarOutputStream(copy, manifest)) {
                for (JarEntry entry = in.getNextJarEntry(); entry != null; entry = in.getNextJarEntry()) {
                    out.putNextEntry(new JarEntry(entry.getName()));
                    in.transferTo(out);
                }
            }
        }
        return start(context, jar, jar + "#" + next, new ByteArrayInputStream(copy.toByteArray()));
    }

    Version version() {
        return bundle.getVersion();
    }

    void uninstall() throws BundleException {
        bundle.uninstall();
    }

    private static DriverBundle start(BundleContext context, URI jar, String location, InputStream content)
            throws BundleException {
        Bundle bundle = context.installBundle(location, content);
        bundle.start();
        return new DriverBundle(context, jar, bundle);
    }
}
