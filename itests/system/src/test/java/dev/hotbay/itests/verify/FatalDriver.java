package dev.hotbay.itests.verify;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;

/** A bundle whose driver crashes the JVM in one call, hangs in native code in another, and has an ordinary fault. */
public final class FatalDriver extends FakeDriver implements BundleActivator {
    /** The system property that makes it crash as soon as it is asked for its devices. */
    static final String AT_START = "fatal.at.start";

    static Path bundle(Path folder) throws IOException {
        var manifest = new Manifest();
        Attributes headers = manifest.getMainAttributes();
        headers.putValue("Manifest-Version", "1.0");
        headers.putValue("Bundle-ManifestVersion", "2");
        headers.putValue("Bundle-SymbolicName", "fatal.driver");
        headers.putValue("Bundle-Activator", FatalDriver.class.getName());
        headers.putValue(
                "Import-Package",
                "org.osgi.framework,dev.hotbay.core,dev.hotbay.device.spi,dev.hotbay.dlpack,dev.hotbay.ffm");
        Path jar = folder.resolve("fatal.jar");
        try (var out = new JarOutputStream(Files.newOutputStream(jar), manifest)) {
            for (Class<?> type : List.of(FatalDriver.class, FakeDriver.class, Queue.class, Pages.class)) {
                String path = type.getName().replace('.', '/') + ".class";
                try (InputStream code = type.getResourceAsStream("/" + path)) {
                    out.putNextEntry(new JarEntry(path));
                    code.transferTo(out);
                }
            }
        }
        return jar;
    }

    @Override
    public void start(BundleContext context) {
        context.registerService(Driver.class, this, null);
    }

    @Override
    public void stop(BundleContext context) {}

    @Override
    public List<DeviceInfo> devices() {
        if (Boolean.getBoolean(AT_START)) {
            crash();
        }
        return super.devices();
    }

    @Override
    public Owned allocate(long context, long bytes) {
        if (bytes > CAPACITY) {
            System.out.println("Last words of the driver");
            crash();
        }
        return super.allocate(context, bytes);
    }

    @Override
    public void copyBetween(
            long context, long sourceContext, long source, long targetContext, long target, long bytes, long stream) {}

    @Override
    public long granularity(long context) {
        while (true) {
            NativeLibrary.process().function(CFunction.ofVoid("pause")).call();
        }
    }

    private static void crash() {
        NativeLibrary.process()
                .function(CFunction.of("strlen", JAVA_LONG, JAVA_LONG))
                .call(8);
    }
}
