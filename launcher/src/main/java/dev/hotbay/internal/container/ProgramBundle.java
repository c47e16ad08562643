package dev.hotbay.internal.container;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;

/**
 * An empty bundle that stands for the embedding program. Memory belongs to the bundle that asked for it, and this one
 * stops first, so what the program left open is closed and reported while the drivers are still there.
 */
final class ProgramBundle {
    private static final String NAME = "application";

    private ProgramBundle() {}

    static Bundle install(BundleContext framework) throws BundleException, IOException {
        Manifest manifest = new Manifest();
        Attributes headers = manifest.getMainAttributes();
        headers.put(Attributes.Name.MANIFEST_VERSION, "1.0");
        headers.putValue(Constants.BUNDLE_MANIFESTVERSION, "2");
        headers.putValue(Constants.BUNDLE_SYMBOLICNAME, NAME);
        ByteArrayOutputStream jar = new ByteArrayOutputStream();
        new JarOutputStream(jar, manifest).close();
        return framework.installBundle(NAME, new ByteArrayInputStream(jar.toByteArray()));
    }
}
