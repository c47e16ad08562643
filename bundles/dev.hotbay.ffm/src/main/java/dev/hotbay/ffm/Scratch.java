package dev.hotbay.ffm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.jspecify.annotations.Nullable;

/**
 * Zeroed native memory for the length of a call: out-parameters, small structs and strings.
 *
 * <p>Take it in a {@code try}-with-resources statement, and let it go no further: the object itself is reused once it
 * is closed. Blocks come from a small shared pool, not from a thread-local, so virtual threads cost nothing extra.
 */
public final class Scratch implements AutoCloseable {
    private static final int POOLED_BYTES = 512;
    private static final int BLOCKS = 32;
    private static final int ALIGNMENT = 64;
    private static final int PROBES = 8;
    /** Gives each flag a cache line of its own. */
    private static final int FLAG_STRIDE = 16;

    private static final AtomicIntegerArray TAKEN = new AtomicIntegerArray(BLOCKS * FLAG_STRIDE);
    private static final Scratch[] POOL = newPool();

    private final MemorySegment segment;
    private final int flag;
    private final @Nullable Arena arena;

    private Scratch(MemorySegment segment, int flag, @Nullable Arena arena) {
        this.segment = segment;
        this.flag = flag;
        this.arena = arena;
    }

    /**
     * Takes zeroed memory, aligned to 64 bytes. Up to 512 bytes need no allocation.
     *
     * @param bytes how much is needed
     * @return the memory
     */
    @SuppressWarnings("MustBeClosedChecker") // The arena is closed with the scratch.
    public static Scratch take(long bytes) {
        if (bytes <= POOLED_BYTES) {
            int home = (int) Thread.currentThread().threadId() * 3;
            for (int probe = 0; probe < PROBES; probe++) {
                Scratch block = POOL[(home + probe) & (BLOCKS - 1)];
                if (TAKEN.compareAndSet(block.flag, 0, 1)) {
                    for (int offset = 0; offset < bytes; offset += Long.BYTES) {
                        block.setLong(offset, 0);
                    }
                    return block;
                }
            }
        }
        Arena own = Arena.ofConfined();
        return new Scratch(own.allocate(Math.max(bytes, POOLED_BYTES), ALIGNMENT), 0, own);
    }

    /**
     * Takes memory that holds a C string.
     *
     * @param text what to write, as UTF-8
     * @return the memory
     * @throws IllegalArgumentException if the text has a zero character, where C would cut it short
     */
    public static Scratch of(String text) {
        if (text.indexOf('\0') >= 0) {
            throw new IllegalArgumentException("Text for a native call cannot contain a zero character.");
        }
        byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
        Scratch scratch = take(utf8.length + 1L);
        MemorySegment.copy(utf8, 0, scratch.segment, JAVA_BYTE, 0, utf8.length);
        return scratch;
    }

    /** {@return the address of the first byte} */
    public long address() {
        return segment.address();
    }

    /** {@return the memory as a segment, which may be longer than was asked for} */
    public MemorySegment segment() {
        return segment;
    }

    /**
     * Reads an {@code int}.
     *
     * @param offset in bytes
     * @return the value
     */
    public int getInt(long offset) {
        return segment.get(JAVA_INT, offset);
    }

    /**
     * Reads a {@code long} or a pointer.
     *
     * @param offset in bytes
     * @return the value
     */
    public long getLong(long offset) {
        return segment.get(JAVA_LONG, offset);
    }

    /**
     * Writes an {@code int}.
     *
     * @param offset in bytes
     * @param value what to write
     */
    public void setInt(long offset, int value) {
        segment.set(JAVA_INT, offset, value);
    }

    /**
     * Writes a {@code long} or a pointer.
     *
     * @param offset in bytes
     * @param value what to write
     */
    public void setLong(long offset, long value) {
        segment.set(JAVA_LONG, offset, value);
    }

    /** Gives the memory back. Call it exactly once. */
    @Override
    public void close() {
        if (arena == null) {
            TAKEN.setRelease(flag, 0);
        } else {
            arena.close();
        }
    }

    private static Scratch[] newPool() {
        // Global, so that access needs no liveness check; 16 KiB for each time that this bundle is loaded.
        MemorySegment memory = Arena.global().allocate((long) BLOCKS * POOLED_BYTES, ALIGNMENT);
        Scratch[] pool = new Scratch[BLOCKS];
        for (int i = 0; i < BLOCKS; i++) {
            pool[i] = new Scratch(memory.asSlice((long) i * POOLED_BYTES, POOLED_BYTES), i * FLAG_STRIDE, null);
        }
        return pool;
    }
}
