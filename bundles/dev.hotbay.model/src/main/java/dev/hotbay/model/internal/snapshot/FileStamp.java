package dev.hotbay.model.internal.snapshot;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import org.jspecify.annotations.Nullable;

/** What changes when a file is written or replaced. */
public record FileStamp(
        Path file, long size, FileTime modified, @Nullable Object key) {
    /** A file that is missing has a stamp too. */
    public static FileStamp of(Path file) {
        try {
            BasicFileAttributes found = Files.readAttributes(file, BasicFileAttributes.class);
            return new FileStamp(file, found.size(), found.lastModifiedTime(), found.fileKey());
        } catch (IOException _) {
            return new FileStamp(file, -1, FileTime.fromMillis(0), null);
        }
    }

    public boolean isCurrent() {
        return equals(of(file));
    }
}
