package dev.hotbay.itests.launcher;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarInputStream;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.osgi.framework.BundleActivator;

/** Makes bundles, as a user's build would. */
public final class TestBundle {
    private static final String IMPORTS = "org.osgi.framework,org.slf4j,dev.hotbay.core,dev.hotbay.device";

    private TestBundle() {}

    /** A bundle of one class, which is its activator. */
    static Path ofActivator(Path jar, Class<? extends BundleActivator> activator) throws IOException {
        write(jar, activator, Map.of("Bundle-Activator", activator.getName()), "");
        return jar;
    }

    /** A bundle of one class, which is a component with these further elements in its description. */
    public static Path ofComponent(Path jar, Class<?> component, String elements) throws IOException {
        String xml = """
                <scr:component xmlns:scr="http://www.osgi.org/xmlns/scr/v1.4.0" name="%s">
                  <implementation class="%s"/>%s
                </scr:component>""".formatted(component.getSimpleName(), component.getName(), elements);
        write(jar, component, Map.of("Service-Component", "component.xml"), xml);
        return jar;
    }

    /** A bundle that does nothing, in whose name a test can register services. */
    public static Path empty(Path jar, String version) throws IOException {
        write(jar, TestBundle.class, Map.of("Bundle-Version", version), "");
        return jar;
    }

    /** The same bundle under another version. */
    public static Path revision(Path original, String version, Path jar) throws IOException {
        try (JarInputStream in = new JarInputStream(Files.newInputStream(original))) {
            in.getManifest().getMainAttributes().putValue("Bundle-Version", version);
            try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), in.getManifest())) {
                for (JarEntry entry = in.getNextJarEntry(); entry != null; entry = in.getNextJarEntry()) {
                    out.putNextEntry(new JarEntry(entry.getName()));
                    in.transferTo(out);
                }
            }
        }
        return jar;
    }

    private static void write(Path jar, Class<?> type, Map<String, String> headers, String xml) throws IOException {
        Manifest manifest = new Manifest();
        Map.of("Manifest-Version", "1.0", "Bundle-ManifestVersion", "2", "Import-Package", IMPORTS)
                .forEach(manifest.getMainAttributes()::putValue);
        manifest.getMainAttributes().putValue("Bundle-SymbolicName", type.getSimpleName());
        headers.forEach(manifest.getMainAttributes()::putValue);
        String path = type.getName().replace('.', '/') + ".class";
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest);
                InputStream code = type.getResourceAsStream("/" + path)) {
            out.putNextEntry(new JarEntry(path));
            code.transferTo(out);
            out.putNextEntry(new JarEntry("component.xml"));
            out.write(xml.getBytes(StandardCharsets.UTF_8));
        }
    }
}
