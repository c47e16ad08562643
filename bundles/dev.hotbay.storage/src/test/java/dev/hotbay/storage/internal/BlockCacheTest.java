package dev.hotbay.storage.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.core.DiskFullException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.storage.Storage.Mode;
import dev.hotbay.storage.Storage.Option;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.StorageFile.Extent;
import dev.hotbay.storage.Submission;
import dev.hotbay.storage.internal.posix.Descriptor;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a block cache needs of a file. */
class BlockCacheTest extends StorageFixture {
    private static final int PAGE = 4096;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void scatteredRangesOfAnyAlignmentGoOutAndComeBack(boolean uncached) throws IOException {
        storage.configure(Map.of("chunk_bytes", "10000"));
        var random = new Random(17);
        byte[] expected = new byte[40 * PAGE];
        byte[] data = new byte[expected.length];
        Path path = Files.write(folder.resolve("slab"), expected);
        StorageFile file = uncached ? open(path, Option.UNCACHED) : open(path);
        DeviceStream stream = device.newStream();
        for (int round = 0; round < 24; round++) {
            random.nextBytes(data);
            List<Extent> extents = new ArrayList<>();
            int grain = round % 3 == 0 ? PAGE : 1;
            for (int at = 0, size; at < data.length; at += size) {
                size = Math.min(data.length - at, (1 + random.nextInt(6 * PAGE / grain)) * grain);
                if (random.nextBoolean()) {
                    extents.add(new Extent(at, data.length - at - size, size));
                }
            }
            Collections.shuffle(extents, random);
            byte[] gathered = new byte[data.length];
            for (Extent each : extents) {
                System.arraycopy(data, (int) each.offset(), expected, (int) each.position(), (int) each.byteSize());
                System.arraycopy(data, (int) each.offset(), gathered, (int) each.offset(), (int) each.byteSize());
            }
            try (Buffer source = device.upload(MemorySegment.ofArray(data));
                    Buffer target = device.allocateZeroed(data.length)) {
                if (round % 2 == 0) {
                    file.write(extents, source).await();
                } else {
                    file.write(extents, source, stream);
                }
                file.read(extents, target, stream).await();
                assertThat(target.toByteArray()).isEqualTo(gathered);
            }
            assertThat(path).hasBinaryContent(expected);
        }
    }

    @Test
    void badRangesAreRefusedBeforeAnyByteMoves() throws IOException {
        StorageFile file = open(new byte[0], Mode.WRITE);
        Buffer source = device.allocate(64);
        DeviceStream stream = device.newStream();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> file.write(List.of(new Extent(9, 0, 8), new Extent(2, 32, 8)), source))
                .withMessageContaining("byte 9");
        assertThatThrownBy(() -> file.write(List.of(new Extent(0, 0, 8), new Extent(8, 60, 8)), source, stream))
                .isInstanceOf(IndexOutOfBoundsException.class);
        file.write(List.of(), source, stream).await();
        assertThat(file.size()).isZero();
    }

    @Test
    void aFailedScatterSpoilsOnlyItsOwnPages() throws IOException {
        StorageFile file = open(pattern(8), Mode.WRITE);
        Buffer pool = device.allocateZeroed(24);
        DeviceStream stream = stalledStream();
        Submission failed = file.read(List.of(new Extent(0, 0, 8), new Extent(999, 16, 8)), pool, stream);
        Submission between = file.write(List.of(new Extent(8, 8, 8)), pool, stream);
        Submission dependent = file.write(List.of(new Extent(16, 8, 4), new Extent(32, 20, 4)), pool, stream);
        gate.complete(null);
        between.await();
        assertThatThrownBy(dependent::await).hasMessageContaining("end of the file");
        assertThatThrownBy(failed::await).hasMessageContaining("end of the file");
        assertThat(file.size()).isEqualTo(16);
    }

    @Test
    void aCancelledTransferMovesNothingMoreAndLetsGo() throws IOException {
        StorageFile file = open(pattern(PAGE), Mode.WRITE);
        Buffer target = device.allocateZeroed(PAGE);
        DeviceStream stream = stalledStream();
        Submission read = file.read(0, target, stream);
        Submission dependent = file.write(PAGE, target, stream);
        read.cancel();
        file.close();
        gate.complete(null);
        assertThatThrownBy(dependent::await).isInstanceOf(CancellationException.class);
        assertThatThrownBy(read::await).isInstanceOf(CancellationException.class);
        assertThat(target.toByteArray()).containsOnly(0);
        assertThat(file.path()).hasSize(PAGE);
        assertThat(descriptors()).isZero();
    }

    @Test
    void aRunningTransferStopsAtAChunkAndAFinishedOneStaysGood() throws IOException {
        storage.configure(Map.of("chunk_bytes", "4KiB", "threads", "1"));
        StorageFile file = storage.open(Path.of("/dev/zero"), Mode.READ, device.scope());
        Buffer target = device.allocate(1 << 20);
        // A terabyte, which ends only by being cancelled.
        Submission endless = file.read(Collections.nCopies(1 << 20, new Extent(0, 0, 1 << 20)), target);
        Submission small = file.read(0, device.allocate(8));
        small.await();
        small.cancel();
        endless.cancel();
        assertThatThrownBy(endless::await).isInstanceOf(CancellationException.class);
        assertThat(endless.bytesDone()).isBetween((long) PAGE, 1L << 39);
        small.await();
    }

    @Test
    void preallocationTakesDiskSpaceAndKeepsTheBytes() throws Exception {
        StorageFile file = open(pattern(100), Mode.WRITE);
        file.preallocate(1 << 20);
        file.preallocate(10);
        assertThat(file.path())
                .hasSize(1 << 20)
                .binaryContent()
                .startsWith(pattern(100))
                .endsWith(0);
        Process stat = new ProcessBuilder("stat", "-c", "%b", file.path().toString()).start();
        assertThat(Long.parseLong(stat.inputReader().readLine()) * 512).isGreaterThanOrEqualTo(1 << 20);

        assertThatThrownBy(() -> file.preallocate(1L << 60)).isInstanceOf(DiskFullException.class);
        assertThat(file.size()).isEqualTo(1 << 20);
        assertThatIllegalStateException()
                .isThrownBy(() ->
                        storage.open(file.path(), Mode.READ, device.scope()).preallocate(1));
    }

    @Test
    void theHolesOfASparseFileCountAsSpaceToFind() throws IOException {
        long tooMuch = Files.getFileStore(folder).getTotalSpace() + PAGE;
        assumeTrue(tooMuch < 1L << 43, "No file can be larger than this disk.");
        Path path = Files.write(folder.resolve("slab"), pattern(8 * PAGE));
        try (var sparse = new RandomAccessFile(path.toFile(), "rw")) {
            sparse.setLength(tooMuch);
        }
        try (Descriptor file = Descriptor.open(path, false)) {
            assertThat(file.allocatedBytes()).isBetween(1L, 1L << 22); // Or the next call would fill the disk.
            assertThatThrownBy(() -> open(path).preallocate(tooMuch)).isInstanceOf(DiskFullException.class);
            assertThat(file.allocatedBytes()).isLessThan(1L << 22);
        }
    }

    @Test
    void aPositionPastAnyFileDoesNotSendLaterTransfersThroughThePageCache() throws IOException {
        assumeTrue(Files.getFileStore(folder).type().equals("ext4"), "Needs O_DIRECT and a limit on a file's size.");
        StorageFile file = open(folder.resolve("slab"), Option.UNCACHED);
        Buffer page = device.allocateZeroed(PAGE);
        assertThatThrownBy(file.write(1L << 60, page)::await).isInstanceOf(StorageException.class);
        assertThatThrownBy(file.read(Long.MAX_VALUE - PAGE - 1, page)::await).isInstanceOf(StorageException.class);
        Submission next = file.write(0, page);
        next.await();
        assertThat(next.route().reason()).contains("past the page cache");
    }

    @Test
    void theLockExcludesThisProcessTooAndOutlastsQueuedWrites() throws IOException {
        Path path = folder.resolve("slab");
        StorageFile holder = open(path, Option.EXCLUSIVE);
        open(path).close(); // Which would drop a POSIX record lock.
        Submission write = holder.write(0, device.allocate(8), stalledStream());
        holder.close();
        assertLocked(Files.createSymbolicLink(folder.resolve("alias"), path));
        assertThat(descriptors()).isOne();
        gate.complete(null);
        write.await();
        open(path, Option.EXCLUSIVE).close();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> storage.open(path, Mode.REPLACE, device.scope(), Option.EXCLUSIVE));
    }

    @Test
    void theLockExcludesOtherProcessesAndGoesWithAKilledHolder() throws Exception {
        Path path = folder.resolve("slab");
        try (StorageFile _ = open(path, Option.EXCLUSIVE)) {
            assertThat(new ProcessBuilder("flock", "-n", path.toString(), "true")
                            .start()
                            .waitFor())
                    .isOne();
        }
        Process holder =
                new ProcessBuilder("flock", "--no-fork", path.toString(), "sh", "-c", "echo held; exec cat").start();
        try {
            assertThat(holder.inputReader().readLine()).isEqualTo("held");
            assertLocked(path);
        } finally {
            holder.destroyForcibly().waitFor();
        }
        open(path, Option.EXCLUSIVE).close();
    }

    @Test
    void uncachedTransfersLeaveOnlyTheirPartialBlocksInThePageCache() throws IOException {
        String fileSystem = Files.getFileStore(folder).type();
        assumeTrue(List.of("ext4", "xfs").contains(fileSystem), "O_DIRECT may be cached on " + fileSystem);
        byte[] data = pattern(64 * PAGE);
        Buffer source = device.upload(MemorySegment.ofArray(data));
        Path path = folder.resolve("slab");
        StorageFile file = open(path, Option.UNCACHED);
        file.preallocate(192 * PAGE);
        Submission aligned = file.write(0, source);
        aligned.await();
        file.write(64 * PAGE + 100, source, device.newStream()).await();
        Buffer back = device.allocate(100);
        file.read(5 * PAGE + 1, back).await();
        assertThat(aligned.route().reason()).contains("past the page cache");
        assertThat(cachedPages(path)).containsExactly(64, 128);

        open(path).write(0, source).await();
        assertThat(cachedPages(path)).contains(0, 1, 63);
    }

    private static int[] cachedPages(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path);
                Arena arena = Arena.ofConfined()) {
            MemorySegment all = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
            return IntStream.range(0, (int) (all.byteSize() / PAGE))
                    .filter(page -> all.asSlice((long) page * PAGE, PAGE).isLoaded())
                    .toArray();
        }
    }

    private void assertLocked(Path path) {
        assertThatThrownBy(() -> open(path, Option.EXCLUSIVE))
                .isInstanceOfSatisfying(
                        StorageException.class, e -> assertThat(e.code()).hasValue(11))
                .hasMessageContaining("has its lock");
    }

    private StorageFile open(Path path, Option... options) {
        return storage.open(path, Mode.WRITE, device.scope(), options);
    }
}
