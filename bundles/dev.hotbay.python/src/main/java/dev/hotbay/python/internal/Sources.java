package dev.hotbay.python.internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;

/** The Python files that this bundle carries. */
final class Sources {
    private Sources() {}

    static String of(String module) {
        try (InputStream in = Objects.requireNonNull(Sources.class.getResourceAsStream(module + ".py"), module)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
