package dev.hotbay.engine.onnx.internal.capi;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.LibrarySearch;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeLinkException;
import dev.hotbay.ffm.Scratch;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Loads ONNX Runtime, with its telemetry off. Each method throws {@link UnavailableException} with a remedy. */
@CHeader("stdlib.h")
public final class Libraries {
    private static final CFunction SETENV = CFunction.of("setenv", JAVA_INT, ADDRESS, ADDRESS, JAVA_INT);

    private static final String FILE = "libonnxruntime.so";
    private static final String PLATFORM = System.getProperty("os.name", "").toLowerCase(Locale.ROOT) + "-"
            + System.getProperty("os.arch", "").replace("amd64", "x64");
    private static final String RESOURCE = "/onnxruntime/" + PLATFORM + "/" + FILE;
    private static final String SONAME = "libonnxruntime.so.1";
    private static final String PRIVATE_SONAME = "libhotbay-onnx.so.1";
    private static final String REMEDY = " Or set engine.onnx.library to the path of a build of ONNX Runtime.";

    /** A library is never unloaded, so each revision of this bundle loads its own only once. */
    private static @Nullable NativeLibrary bundled;

    private Libraries() {}

    /** Whether this bundle has a copy for this platform. */
    public static boolean isBundled() {
        return Libraries.class.getResource(RESOURCE) != null;
    }

    /** The copy that this bundle carries, which nothing else in the process uses. */
    public static synchronized NativeLibrary bundled() {
        if (bundled == null) {
            disableTelemetry();
            bundled = unpack();
        }
        return bundled;
    }

    /** Another build, given as its file or its folder. */
    public static NativeLibrary at(Path path) {
        disableTelemetry();
        String remedy = " Correct the setting engine.onnx.library, or remove it to use the bundled library.";
        LibrarySearch search = new LibrarySearch(path.toString(), SONAME, FILE);
        NativeLibrary library = search.find().orElseThrow(() -> new UnavailableException(search.reason() + remedy));
        library.missing(Ort.GET_API_BASE).ifPresent(reason -> {
            throw new UnavailableException(reason + remedy);
        });
        return library;
    }

    /**
     * From 1.29 on, the Linux builds start an uploader, store a device id and send an event before any function could
     * forbid it. Only this variable prevents that.
     */
    private static void disableTelemetry() {
        try (Scratch name = Scratch.of("ORT_DISABLE_TELEMETRY");
                Scratch value = Scratch.of("1")) {
            if (NativeLibrary.process().function(SETENV).call(name.address(), value.address(), 1) != 0) {
                throw new UnavailableException("ONNX Runtime's telemetry cannot be turned off. Free some memory.");
            }
        }
    }

    private static NativeLibrary unpack() {
        try (InputStream packed = Libraries.class.getResourceAsStream(RESOURCE)) {
            if (packed == null) {
                throw new UnavailableException("The engine's bundle has no ONNX Runtime for " + PLATFORM
                        + ". Use a distribution for this platform." + REMEDY);
            }
            Path file = Files.createTempFile("hotbay-onnxruntime-", ".so");
            try {
                copyUnderPrivateName(packed, file);
                return NativeLibrary.open(file.toString());
            } finally {
                Files.delete(file);
            }
        } catch (IOException | NativeLinkException e) {
            throw new UnavailableException("ONNX Runtime cannot be unpacked and loaded: " + e.getMessage()
                    + ". Point java.io.tmpdir at a folder that has room and allows execution, and install libstdc++."
                    + REMEDY);
        }
    }

    /**
     * The system's loader matches libraries by the name that they give themselves. Under its own, this copy would be
     * bound to the application's ONNX Runtime Java API, which then fails unless their versions are the same.
     */
    private static void copyUnderPrivateName(InputStream packed, Path file) throws IOException {
        try (OutputStream out = Files.newOutputStream(file)) {
            // The table of names is near the start, and the two names have one length.
            String start = new String(packed.readNBytes(1 << 16), ISO_8859_1);
            out.write(start.replace(SONAME + '\0', PRIVATE_SONAME + '\0').getBytes(ISO_8859_1));
            packed.transferTo(out);
        }
    }
}
