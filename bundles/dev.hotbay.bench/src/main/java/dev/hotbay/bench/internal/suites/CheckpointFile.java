package dev.hotbay.bench.internal.suites;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.bench.internal.support.Native;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32;

/**
 * A safetensors file of random bytes, written without Hotbay.
 *
 * @param bytes the size of its tensors together
 * @param checksum the CRC-32 of their bytes, in the order of their names
 */
record CheckpointFile(Path path, long bytes, long checksum) implements AutoCloseable {
    private static final MethodHandle OPEN =
            Native.libc("open", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT), Linker.Option.firstVariadicArg(2));
    private static final MethodHandle CLOSE = Native.libc("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
    private static final MethodHandle ADVISE =
            Native.libc("posix_fadvise", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT));
    private static final MethodHandle RESIDENT =
            Native.libc("mincore", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS));
    private static final int DONT_NEED = 4;
    private static final int SMALLEST_PAGE = 4096;

    static CheckpointFile write(Path path, int tensors, int bytesEach) throws IOException {
        String header = IntStream.range(0, tensors)
                .mapToObj(index -> String.format(
                        Locale.ROOT,
                        "\"layer.%05d.weight\":{\"dtype\":\"F32\",\"shape\":[%d],\"data_offsets\":[%d,%d]}",
                        index,
                        bytesEach / Float.BYTES,
                        (long) index * bytesEach,
                        (index + 1L) * bytesEach))
                .collect(Collectors.joining(",", "{", "}"));
        // The safetensors library pads its headers in the same way.
        byte[] padded = (header + " ".repeat(-header.length() & 7)).getBytes(StandardCharsets.US_ASCII);
        CRC32 checksum = new CRC32();
        try (OutputStream out = Files.newOutputStream(path)) {
            out.write(ByteBuffer.allocate(Long.BYTES)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .putLong(padded.length)
                    .array());
            out.write(padded);
            SplittableRandom random = new SplittableRandom(1);
            ByteBuffer tensor = ByteBuffer.allocate(bytesEach);
            for (int index = 0; index < tensors; index++) {
                for (tensor.clear(); tensor.hasRemaining(); ) {
                    tensor.putLong(random.nextLong());
                }
                checksum.update(tensor.array());
                out.write(tensor.array());
            }
        }
        // Otherwise the kernel would write it back during the timings.
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.WRITE)) {
            channel.force(true);
        }
        return new CheckpointFile(path, (long) tensors * bytesEach, checksum.getValue());
    }

    List<String> words() {
        return List.of("file=" + path, "checksum=" + checksum);
    }

    /** Brings it into the page cache. */
    void warm() throws IOException {
        try (Arena arena = Arena.ofConfined();
                FileChannel channel = FileChannel.open(path)) {
            channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena).load();
        }
    }

    /** Drops it from the page cache, and says whether that worked. It cannot on a file system in memory. */
    boolean evict() throws IOException {
        try (Arena arena = Arena.ofConfined();
                FileChannel channel = FileChannel.open(path)) {
            int descriptor = (int) OPEN.invokeExact(arena.allocateFrom(path.toString()), 0);
            int status = (int) ADVISE.invokeExact(descriptor, 0L, 0L, DONT_NEED);
            Native.check(status | (int) CLOSE.invokeExact(descriptor));
            MemorySegment file = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
            MemorySegment pages = arena.allocate(Math.ceilDiv(file.byteSize(), SMALLEST_PAGE));
            Native.check((int) RESIDENT.invokeExact(file, file.byteSize(), pages));
            return pages.mismatch(arena.allocate(pages.byteSize())) < 0;
        } catch (Throwable e) {
            throw new IOException("Cannot evict " + path + ": " + e.getMessage(), e);
        }
    }

    @Override
    public void close() throws IOException {
        Files.delete(path);
    }
}
