package dev.hotbay.storage.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.nio.file.ExtendedOpenOption;
import dev.hotbay.core.DiskFullException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.Storage.Mode;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.StorageFile.Extent;
import dev.hotbay.storage.Submission;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;

class TransferTest extends StorageFixture {
    private static final int MIB = 1 << 20;

    @Test
    void aPartialLastPageComesFromTheRightPlace() throws IOException {
        Buffer target = device.allocate(5000);
        Submission read = open(pattern(20_000), Mode.READ).read(8192, target);
        read.await();
        byte[] bytes = target.toByteArray();
        assertThat(bytes).startsWith((byte) 160).endsWith((byte) 139);
        assertThat(bytes).isEqualTo(Arrays.copyOfRange(pattern(20_000), 8192, 13_192));
        assertThat(read.bytesDone()).isEqualTo(5000);
        assertThat(read.route().kind()).isEqualTo(Route.Kind.DIRECT);
    }

    @Test
    void scatteredRangesLandWhereTheyAreSentAndNowhereElse() throws IOException {
        storage.configure(Map.of("chunk_bytes", "4KiB"));
        byte[] data = pattern(100_000);
        StorageFile file = open(data, Mode.READ);
        var random = new Random(5);
        for (int round = 0; round < 30; round++) {
            byte[] expected = new byte[200_000];
            List<Extent> extents = new ArrayList<>();
            int longest = round % 2 == 0 ? 8 : 20_000;
            for (int offset = 0; offset < 150_000 && extents.size() < 1500; offset += random.nextInt(2) * 77) {
                int size = random.nextInt(longest);
                int position = random.nextInt(data.length - size);
                System.arraycopy(data, position, expected, offset, size);
                extents.add(new Extent(position, offset, size));
                offset += size;
            }
            try (Buffer target = device.allocateZeroed(expected.length)) {
                file.read(extents, target).await();
                assertThat(Arrays.mismatch(target.toByteArray(), expected)).isEqualTo(-1);
            }
        }
    }

    @Test
    void coldRangesGoPastThePageCacheAtAnyAlignment() throws IOException {
        byte[] data = pattern(12 * MIB);
        StorageFile file = storage.open(uncached(data), Mode.READ, device.scope());
        // The second range ends inside the file's last block, where O_DIRECT reads on into the padding.
        int[][] ranges = {{0, 4 * MIB}, {7 * MIB + 69, 5 * MIB - 69 - 100}};
        for (int[] range : ranges) {
            Buffer target = device.allocate(range[1]);
            Submission read = file.read(range[0], target);
            read.await();
            assertThat(Arrays.mismatch(target.toByteArray(), Arrays.copyOfRange(data, range[0], range[0] + range[1])))
                    .isEqualTo(-1);
            assertThat(read.route().reason()).contains("past the page cache");
        }
        assertThatThrownBy(
                        () -> file.read(10 * MIB + 1, device.allocate(2 * MIB)).await())
                .hasMessageContaining("end of the file");
        file.close();
        assertThat(descriptors()).isZero();
    }

    @Test
    void aSettingKeepsColdReadsInThePageCache() throws IOException {
        storage.configure(Map.of("bypass_cache", "off"));
        Submission read = storage.open(uncached(pattern(4 * MIB)), Mode.READ, device.scope())
                .read(0, device.allocate(3 * MIB));
        read.await();
        assertThat(read.route().reason()).contains("through the page cache");
    }

    @Test
    void aFileThatEndsFirstIsAnErrorThatTellsTheBytesDone() throws IOException {
        Submission read = open(pattern(10_000), Mode.READ).read(8192, device.allocate(4096));
        assertThatThrownBy(read::await)
                .isInstanceOf(StorageException.class)
                .hasMessageContainingAll("data", "10000 bytes");
        assertThat(read.bytesDone()).isEqualTo(10_000 - 8192);
    }

    @Test
    void aFullDiskHasAnExceptionOfItsOwn() {
        StorageFile full = storage.open(Path.of("/dev/full"), Mode.WRITE, device.scope());
        assertThatThrownBy(() -> full.write(0, device.allocateZeroed(100)).await())
                .isInstanceOfSatisfying(
                        DiskFullException.class, e -> assertThat(e.code()).hasValue(28))
                .hasMessageContainingAll("pwrite", "ENOSPC");
    }

    @Test
    void heapArraysOfAnyLengthAreReadAndWritten() throws IOException {
        StorageFile file = open(new byte[3], Mode.WRITE);
        byte[] data = pattern(600_001);
        file.writeFully(3, MemorySegment.ofArray(data));
        file.force();
        byte[] back = new byte[data.length];
        file.readFully(3, MemorySegment.ofArray(back));
        assertThat(Arrays.mismatch(back, data)).isEqualTo(-1);
        assertThat(file.size()).isEqualTo(600_004);
    }

    @Test
    void anInterruptClosesTheFileForNobody() throws IOException {
        StorageFile file = open(pattern(16), Mode.READ);
        byte[] bytes = new byte[16];
        Thread.currentThread().interrupt();
        file.readFully(0, MemorySegment.ofArray(bytes));
        assertThat(Thread.interrupted()).isTrue();
        assertThat(bytes).isEqualTo(pattern(16));
        assertThat(file.size()).isEqualTo(16);
    }

    @Test
    void mistakesAreRefusedAtOnceAndTakeNoPlaceInTheQueue() throws IOException {
        storage.configure(Map.of("queue_depth", "1", "queue_timeout", "1ms"));
        StorageFile file = open(pattern(64), Mode.READ);
        Buffer buffer = device.allocate(16);
        Tensor column = device.allocate(DataType.UINT8, 4, 4).slice(1, 0, 1);
        Buffer closed = device.allocate(16);
        closed.close();
        assertThatIndexOutOfBoundsException().isThrownBy(() -> file.read(-1, buffer));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> file.read(Long.MAX_VALUE - 8, buffer));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> file.read(List.of(new Extent(0, 9, 8)), buffer));
        assertThatIllegalArgumentException().isThrownBy(() -> file.read(0, buffer.asReadOnly()));
        assertThatIllegalArgumentException().isThrownBy(() -> file.read(0, column));
        assertThatIllegalStateException().isThrownBy(() -> file.read(0, closed));
        assertThatIllegalStateException().isThrownBy(() -> file.write(0, buffer));
        file.read(0, buffer).await();
        file.close();
        assertThatIllegalStateException().isThrownBy(() -> file.read(0, buffer));
    }

    @Test
    void aTransferIsRecordedForFlightRecorder() throws IOException {
        Path dump = folder.resolve("events.jfr");
        try (var recording = new Recording()) {
            recording.enable("dev.hotbay.FileTransfer");
            recording.start();
            open(pattern(100), Mode.READ).read(0, device.allocate(100)).await();
            recording.dump(dump);
        }
        assertThat(RecordingFile.readAllEvents(dump))
                .filteredOn(event -> event.getEventType().getName().equals("dev.hotbay.FileTransfer"))
                .singleElement()
                .satisfies(event -> {
                    assertThat(event.getLong("bytes")).isEqualTo(100);
                    assertThat(event.getString("path")).isEqualTo("direct");
                });
    }

    /** A file of all but the last 100 of these bytes, of which only the last block is in the page cache. */
    private Path uncached(byte[] data) throws IOException {
        String fileSystem = Files.getFileStore(folder).type();
        assumeTrue(List.of("ext4", "xfs", "btrfs").contains(fileSystem), "O_DIRECT may be cached on " + fileSystem);
        Path path = Files.createFile(folder.resolve("cold"));
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.WRITE, ExtendedOpenOption.DIRECT);
                Arena arena = Arena.ofConfined()) {
            channel.write(arena.allocate(data.length, 64 << 10)
                    .copyFrom(MemorySegment.ofArray(data))
                    .asByteBuffer());
            channel.truncate(data.length - 100);
        }
        return path;
    }
}
