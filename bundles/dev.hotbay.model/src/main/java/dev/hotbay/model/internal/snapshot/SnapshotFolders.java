package dev.hotbay.model.internal.snapshot;

import dev.hotbay.core.DiskFullException;
import dev.hotbay.shared.folder.ScratchFolder;
import dev.hotbay.shared.text.Sizes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/**
 * Where snapshots may go.
 *
 * @param candidates in order of preference
 */
public record SnapshotFolders(List<Path> candidates) {
    private static final String SETTING = "the setting model.snapshot_folder";
    private static final Set<String> IN_MEMORY = Set.of("tmpfs", "ramfs");

    /** Makes a folder where there is room, and on a disk if it can: a snapshot in RAM would undo an eviction. */
    ScratchFolder create(long bytes) throws IOException {
        Path inMemory = null;
        for (Path candidate : candidates) {
            if (Files.isDirectory(candidate) && Files.isWritable(candidate) && hasRoom(candidate, bytes)) {
                if (!isInMemory(candidate)) {
                    return new ScratchFolder(candidate, SETTING);
                }
                inMemory = inMemory == null ? candidate : inMemory;
            }
        }
        if (inMemory == null) {
            throw new DiskFullException(
                    "None of %s is a writable folder with room for a snapshot of %s. Point %s at one that is."
                            .formatted(candidates, Sizes.format(bytes), SETTING));
        }
        return new ScratchFolder(inMemory, SETTING);
    }

    static boolean hasRoom(Path folder, long bytes) {
        return folder.toFile().getUsableSpace() > bytes;
    }

    private static boolean isInMemory(Path folder) {
        try {
            return IN_MEMORY.contains(Files.getFileStore(folder).type());
        } catch (IOException _) {
            return false; // Some containers hide the mount table.
        }
    }
}
