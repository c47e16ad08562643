package dev.hotbay.driver.host.internal;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.Errno;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.RecordedCalls;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HostDriverTest {
    private static final int MIB = 1 << 20;

    private final HostDriver driver = new HostDriver();

    @ParameterizedTest
    @ValueSource(longs = {1, 257, 65_535, 65_536, 2 * MIB - 1, 5 * MIB + 3})
    void everyBlockIsAlignedWritableAndFreedByARecordedCall(long bytes) {
        for (Owned block : List.of(driver.allocate(0, bytes), driver.allocatePinned(0, bytes))) {
            assertThat(block.handle() % (bytes >= 2 * MIB ? 2 * MIB : 256)).isZero();
            driver.fill(0, block.handle(), (byte) -2, bytes, 0);
            assertThat(NativeMemory.ALL.get(JAVA_BYTE, block.handle() + bytes - 1))
                    .isEqualTo((byte) -2);
            assertThat(block.release()).isInstanceOf(RecordedCalls.class);
            block.release().run();
        }
    }

    @Test
    void aLargeBlockIsUntouchedAndAsksForHugePages() throws IOException {
        assumeTrue(Files.exists(Path.of("/sys/kernel/mm/transparent_hugepage")), "This kernel has no huge pages.");
        Owned block = driver.allocate(0, 64 * MIB);
        assertThat(mapping(block.handle(), "Rss:")).isEqualTo("0 kB");
        assertThat(mapping(block.handle(), "VmFlags:")).contains("hg");
        block.release().run();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4 * MIB - 1, 4 * MIB, 6 * MIB + 4097, 11 * MIB + 1})
    void splitTransfersReachEveryByteAndNoOther(int bytes) {
        Transfers transfers = new Transfers(NativeLibrary.process(), 5);
        byte[] expected = new byte[bytes + 4];
        new Random(bytes).nextBytes(expected);
        Owned source = driver.allocate(0, expected.length);
        Owned target = driver.allocate(0, expected.length);
        view(source, expected.length).copyFrom(MemorySegment.ofArray(expected));
        view(target, expected.length).fill((byte) 0);

        transfers.copy(source.handle() + 3, target.handle() + 3, bytes);
        Arrays.fill(expected, 0, 3, (byte) 0);
        expected[bytes + 3] = 0;
        assertThat(view(target, expected.length).mismatch(MemorySegment.ofArray(expected)))
                .isEqualTo(-1);

        transfers.fill(target.handle() + 3, (byte) 7, bytes);
        Arrays.fill(expected, 3, bytes + 3, (byte) 7);
        assertThat(view(target, expected.length).mismatch(MemorySegment.ofArray(expected)))
                .isEqualTo(-1);
        source.release().run();
        target.release().run();
    }

    @Test
    void anInterruptedCallerStillWaitsForItsWholeCopy() {
        Owned block = driver.allocate(0, 16 * MIB);
        driver.fill(0, block.handle(), (byte) 1, 8 * MIB, 0);
        Thread.currentThread().interrupt();
        driver.copy(0, CopyKind.HOST_TO_HOST, block.handle(), block.handle() + 8 * MIB, 8 * MIB, 0);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(view(block, 8 * MIB).mismatch(view(block, 16 * MIB).asSlice(8 * MIB)))
                .isEqualTo(-1);
        block.release().run();
    }

    @Test
    void moreThanThereIsIsAnError() {
        long total = driver.devices().getFirst().totalMemory();
        assertThat(driver.freeMemory(0)).isBetween(1L, total);
        for (long bytes : new long[] {total + 1, Long.MAX_VALUE}) {
            assertThatThrownBy(() -> driver.allocate(0, bytes)).isInstanceOf(MemoryExhaustedException.class);
            assertThatThrownBy(() -> driver.allocatePinned(0, bytes)).isInstanceOf(MemoryExhaustedException.class);
        }
        assertThatThrownBy(() -> driver.reserve(0, 1L << 62))
                .isInstanceOfSatisfying(
                        MemoryExhaustedException.class,
                        e -> assertThat(e.code()).hasValue(Errno.ENOMEM))
                .hasMessageContainingAll("mmap", "ENOMEM");
    }

    @Test
    void aReleasedPieceGivesItsPagesBackAndCanBeCommittedAgain() throws IOException {
        long piece = driver.granularity(0);
        Owned space = driver.reserve(0, 4 * piece);
        long address = space.handle() + piece;
        Owned first = driver.commit(0, address, piece);
        driver.fill(0, address, (byte) 9, piece, 0);
        first.release().run();
        assertThat(mapping(address, "Rss:")).isEqualTo("0 kB");
        Owned second = driver.commit(0, address, piece);
        assertThat(NativeMemory.ALL.get(JAVA_BYTE, address)).isZero();
        second.release().run();
        space.release().run();
    }

    @Test
    void aRegisteredRangeIsLockedUntilItsRelease() throws IOException {
        Owned block = driver.allocate(0, 65_536);
        Owned registered = driver.register(0, block.handle(), 4096);
        assumeTrue(!registered.release().equals(RecordedCalls.NONE), "The memlock limit allows not even one page.");
        assertThat(mapping(block.handle(), "VmFlags:")).contains("lo");
        registered.release().run();
        assertThat(mapping(block.handle(), "VmFlags:")).doesNotContain("lo");
        block.release().run();
    }

    @Test
    void aMemlockLimitThatIsTooLowIsMentionedOnce() throws Exception {
        // Root ignores the limit, so the probe also asks for a range that no one can lock.
        Process process = new ProcessBuilder(
                        "sh",
                        "-c",
                        "ulimit -l 0; exec \"$@\"",
                        "sh",
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Pinning.class.getName())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(output).containsOnlyOnce("ulimit -l").contains("wrote 3");
        assertThat(process.waitFor()).isZero();
    }

    private static MemorySegment view(Owned block, long bytes) {
        return NativeMemory.ALL.asSlice(block.handle(), bytes);
    }

    /** What the kernel says of the mapping that holds an address. */
    private static String mapping(long address, String label) throws IOException {
        boolean inside = false;
        for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
            if (line.matches("[0-9a-f]+-[0-9a-f]+ .*")) {
                String[] range = line.split("[- ]", 3);
                inside = Long.parseUnsignedLong(range[0], 16) <= address
                        && address < Long.parseUnsignedLong(range[1], 16);
            } else if (inside && line.startsWith(label)) {
                return line.substring(label.length()).strip();
            }
        }
        throw new AssertionError("Nothing is mapped at " + Long.toHexString(address));
    }

    static final class Pinning {
        public static void main(String[] arguments) {
            HostDriver driver = new HostDriver();
            for (byte round = 1; round <= 3; round++) {
                Owned block = driver.allocatePinned(0, MIB);
                driver.register(0, 4096, 4096).release().run();
                driver.fill(0, block.handle(), round, MIB, 0);
                System.out.println("wrote " + NativeMemory.ALL.get(JAVA_BYTE, block.handle()));
            }
        }
    }
}
