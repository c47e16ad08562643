package dev.hotbay.model.internal.session;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** What a session is loaded from. */
public record SessionSource(Path file, @Nullable SharedWeights weights, int threads, boolean evictable) {}
