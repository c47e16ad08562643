package dev.hotbay.itests;

import dev.hotbay.Hotbay;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.Version;
import org.osgi.framework.wiring.FrameworkWiring;

/** Upgrades a bundle of a running Hotbay, as an operator would. */
public final class Upgrade {
    private Upgrade() {}

    /** One of Hotbay's bundles, such as {@code collective.mpi}. */
    public static Bundle find(Hotbay hotbay, String name) {
        return Arrays.stream(hotbay.context().getBundles())
                .filter(bundle -> ("dev.hotbay." + name).equals(bundle.getSymbolicName()))
                .findAny()
                .orElseThrow();
    }

    /** Starts a copy of the bundle under the next version, then uninstalls the bundle. */
    public static Bundle replace(Hotbay hotbay, Bundle old) throws IOException, BundleException {
        Version now = old.getVersion();
        var next = new Version(now.getMajor(), now.getMinor(), now.getMicro() + 1);
        Bundle newer = hotbay.context().installBundle(old.getSymbolicName() + ":" + next, repackage(old, next));
        newer.start();
        old.uninstall();
        return newer;
    }

    /** Returns once the framework has refreshed the bundles. */
    public static void refresh(Hotbay hotbay, Bundle... bundles) {
        var refreshed = new CompletableFuture<>();
        hotbay.context()
                .getBundle(0)
                .adapt(FrameworkWiring.class)
                .refreshBundles(List.of(bundles), refreshed::complete);
        refreshed.join();
    }

    private static InputStream repackage(Bundle bundle, Version version) throws IOException {
        Manifest manifest;
        try (InputStream in = bundle.getEntry(JarFile.MANIFEST_NAME).openStream()) {
            manifest = new Manifest(in);
        }
        manifest.getMainAttributes().putValue(Constants.BUNDLE_VERSION, version.toString());
        var bytes = new ByteArrayOutputStream();
        try (var jar = new JarOutputStream(bytes, manifest)) {
            for (URL entry : Collections.list(bundle.findEntries("/", "*", true))) {
                String name = entry.getPath().substring(1);
                if (!name.endsWith("/") && !name.equals(JarFile.MANIFEST_NAME)) {
                    jar.putNextEntry(new JarEntry(name));
                    try (InputStream in = entry.openStream()) {
                        in.transferTo(jar);
                    }
                }
            }
        }
        return new ByteArrayInputStream(bytes.toByteArray());
    }
}
