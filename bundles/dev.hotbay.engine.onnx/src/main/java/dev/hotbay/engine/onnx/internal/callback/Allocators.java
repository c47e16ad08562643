package dev.hotbay.engine.onnx.internal.callback;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.engine.onnx.internal.capi.Ort;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.model.spi.Allocator;
import dev.hotbay.model.spi.Block;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The {@code OrtAllocator}s of one environment. They serve all of its sessions, so the calling thread says who pays: a
 * run or a load on its own thread, and a session on its {@link Workers}. Thread-safe.
 */
public final class Allocators implements AutoCloseable {
    /** Unlike a thread-local, it leaves nothing in a caller's thread that would hold this bundle's classes. */
    private static final ScopedValue<Payer> PAYER = ScopedValue.newInstance();

    /** Two words follow the struct: its {@code OrtMemoryInfo}, and whether that is the host's. */
    private static final long INFO = Ort.ALLOCATOR.byteSize();

    private static final long IS_HOST = INFO + Long.BYTES;

    private static final int ALIGNMENT = 64;

    private final Grants grants = new Grants();
    private final Arena arena = Arena.ofShared();
    private final NullCheck alloc = new NullCheck(Upcalls.of(arena, this, "alloc", 2));
    private final long free = Upcalls.of(arena, this, "free", 2);
    private final long info = Upcalls.of(arena, this, "info", 1);

    /** Makes a call into the library, and has what that allocates on this thread come from the given allocator. */
    public static <T> T charging(Allocator allocator, Supplier<T> call) {
        return ScopedValue.where(PAYER, new Payer(allocator, true)).call(call::get);
    }

    /** Wraps a worker's task, so that it is charged as the current thread is. */
    static Runnable inherit(Runnable task) {
        Payer payer = new Payer(PAYER.get().allocator(), false);
        return () -> ScopedValue.where(PAYER, payer).run(task);
    }

    /** Makes an {@code OrtAllocator}, which lasts until this is closed. */
    public long newStruct(long memoryInfo, boolean host) {
        MemorySegment struct = arena.allocate(IS_HOST + Long.BYTES, Long.BYTES);
        struct.set(JAVA_INT, offset("version"), Ort.ORT_API_VERSION);
        struct.set(JAVA_LONG, offset("Alloc"), alloc.address());
        struct.set(JAVA_LONG, offset("Free"), free);
        struct.set(JAVA_LONG, offset("Info"), info);
        struct.set(JAVA_LONG, INFO, memoryInfo);
        struct.set(JAVA_LONG, IS_HOST, host ? 1 : 0);
        return struct.address();
    }

    /** The open block that starts at an address. */
    public @Nullable Block blockAt(long address) {
        return grants.get(address) instanceof Block block ? block : null;
    }

    /** How much the library holds of one allocator's memory. It looks through every open block. */
    public long heldBytes(Allocator allocator) {
        return grants.bytesOf(allocator);
    }

    @Override
    public void close() {
        alloc.close();
        arena.close();
    }

    /** An upcall. Zero becomes {@code std::bad_alloc}. */
    @SuppressWarnings("MustBeClosedChecker") // The upcall "free" closes it.
    long alloc(long self, long bytes) {
        try {
            boolean host = NativeMemory.ALL.get(JAVA_LONG, self + IS_HOST) != 0;
            Payer payer = PAYER.isBound() ? PAYER.get() : null;
            if (payer != null) {
                Allocator allocator = payer.allocator();
                Block block = host ? allocator.allocateHost(bytes) : allocator.allocate(bytes);
                if (block != null) {
                    return grants.add(block.address(), block, allocator, bytes);
                }
            }
            if (!host || (payer != null && payer.catches())) {
                return 0;
            }
            // The last resort where a refusal would end the process. The run has been cancelled by then.
            Arena own = Arena.ofShared();
            return grants.add(own.allocate(Math.max(bytes, 1), ALIGNMENT).address(), own, null, bytes);
        } catch (Throwable _) {
            return 0;
        }
    }

    /** An upcall, whose result C ignores. */
    long free(long self, long address) {
        try {
            AutoCloseable memory = grants.remove(address);
            if (memory != null) {
                memory.close();
            }
        } catch (Throwable _) {
            // Hotbay releases the block with its session.
        }
        return 0;
    }

    /** An upcall. */
    long info(long self) {
        return NativeMemory.ALL.get(JAVA_LONG, self + INFO);
    }

    private static long offset(String member) {
        return Ort.ALLOCATOR.byteOffset(PathElement.groupElement(member));
    }

    /** Who pays, and whether the library catches an exception on this thread, as it does not on its workers. */
    private record Payer(Allocator allocator, boolean catches) {}
}
