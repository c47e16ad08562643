package dev.hotbay.collective.shm.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.ffm.Errno;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/**
 * Gets one new file open and mapped in every rank, or fails in all of them with the same cause.
 *
 * <p>Ranks open rank 0's descriptor through {@code /proc}, so the file never has a name. Where that cannot work, as
 * between containers with their own process ids, it has one for the moment that it takes all ranks to open it.
 */
final class FileSharing {
    private static final String PREFIX = "hotbay-";
    private static final String SUFFIX = ".shm";
    private static final String FAILED = "!";
    private static final Duration ABANDONED_AFTER = Duration.ofMinutes(1);

    /** What may pass, and what a name would not cure. */
    private static final Set<Integer> SHORTAGES = Set.of(Errno.ENOSPC, Errno.ENOMEM, Errno.EMFILE, Errno.ENFILE);

    /** A file, and where it is mapped until the arena closes. */
    record Mapping(SharedFile file, Arena arena, MemorySegment memory) {}

    private final Path folder;
    private final int rank;
    private final AtomicBoolean needsName;

    FileSharing(Path folder, int rank, AtomicBoolean needsName) {
        this.folder = folder;
        this.rank = rank;
        this.needsName = needsName;
    }

    /** Equal in processes that see the same process ids. */
    static String processNamespace() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/ns/pid")).toString();
        } catch (IOException e) {
            return UUID.randomUUID().toString();
        }
    }

    /** Returns once every rank has the file mapped and has marked itself alive in it. */
    Mapping share(long bytes, Function<String, List<String>> exchange) {
        try {
            return attempt(bytes, exchange);
        } catch (Refusal refusal) {
            // Every rank has seen the same refusal, so all of them give up or try again together.
            if (SHORTAGES.contains(refusal.errno)) {
                throw new MemoryExhaustedException(refusal.reason, refusal.errno);
            }
            if (needsName.get()) {
                throw new CollectiveException(refusal.reason);
            }
            needsName.set(true);
            return share(bytes, exchange);
        }
    }

    @SuppressWarnings("MustBeClosedChecker") // The arena goes to the caller with the mapping.
    private Mapping attempt(long bytes, Function<String, List<String>> exchange) throws Refusal {
        Path name = folder.resolve(PREFIX + UUID.randomUUID() + SUFFIX);
        SharedFile file = null;
        Mapping mapping = null;
        Arena arena = Arena.ofShared();
        try {
            String offer = "";
            try {
                if (rank == 0) {
                    file = create(name, bytes);
                    offer = (needsName.get() ? name : file.path()).toString();
                }
            } catch (CollectiveException e) {
                offer = refusal(e);
            }
            Path path = Path.of(agreed(exchange.apply(offer)).getFirst());
            String outcome = "";
            MemorySegment memory = MemorySegment.NULL;
            try {
                file = file == null ? SharedFile.open(path) : file;
                memory = file.map(arena);
                file.markAlive(rank);
            } catch (CollectiveException e) {
                outcome = refusal(e);
            }
            agreed(exchange.apply(outcome));
            mapping = new Mapping(Objects.requireNonNull(file), arena, memory);
            return mapping;
        } finally {
            if (mapping == null) {
                arena.close();
                if (file != null) {
                    file.close();
                }
            }
            if (needsName.get() && rank == 0) {
                name.toFile().delete();
            }
        }
    }

    private SharedFile create(Path name, long bytes) {
        deleteAbandoned();
        return needsName.get() ? SharedFile.createNamed(name, bytes) : SharedFile.createUnnamed(folder, bytes);
    }

    /** A name outlives its moment only if rank 0 was killed just then. */
    private void deleteAbandoned() {
        File[] named = folder.toFile().listFiles((_, name) -> name.startsWith(PREFIX) && name.endsWith(SUFFIX));
        long cutoff = Instant.now().minus(ABANDONED_AFTER).toEpochMilli();
        for (File file : named == null ? new File[0] : named) {
            if (file.lastModified() < cutoff) {
                file.delete();
            }
        }
    }

    private String refusal(CollectiveException failure) {
        return FAILED + failure.code().orElse(0) + " On rank " + rank + ": " + failure.getMessage();
    }

    private static List<String> agreed(List<String> messages) throws Refusal {
        for (String message : messages) {
            if (message.startsWith(FAILED)) {
                int space = message.indexOf(' ');
                throw new Refusal(
                        Integer.parseInt(message.substring(FAILED.length(), space)), message.substring(space + 1));
            }
        }
        return messages;
    }

    private static final class Refusal extends Exception {
        final int errno;
        final String reason;

        Refusal(int errno, String reason) {
            super(reason);
            this.errno = errno;
            this.reason = reason;
        }
    }
}
