package dev.hotbay.python.internal.capi;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;

/** The Python files that this bundle carries. */
public final class PythonSources {
    private static final String FOLDER = "/dev/hotbay/python/internal/";

    private PythonSources() {}

    public static String of(String module) {
        try (InputStream in =
                Objects.requireNonNull(PythonSources.class.getResourceAsStream(FOLDER + module + ".py"), module)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
