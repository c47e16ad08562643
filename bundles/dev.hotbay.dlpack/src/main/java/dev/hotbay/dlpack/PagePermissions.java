package dev.hotbay.dlpack;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.BufferedReader;
import java.io.FileReader;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.charset.StandardCharsets;
import java.util.Optional;

/** Asks Linux whether this process may write to a range of its addresses. No page is touched. */
final class PagePermissions {
    private static final String MAPS = "/proc/self/maps";
    private static final int O_RDONLY_CLOEXEC = 0x80000;

    // PROCMAP_QUERY and struct procmap_query, of linux/fs.h since 6.11.
    private static final long PROCMAP_QUERY = 0xC068_6611L;
    private static final long QUERY_BYTES = 104;
    private static final long QUERY_FLAGS = 8;
    private static final long QUERY_ADDRESS = 16;
    private static final long VMA_END = 32;
    private static final long VMA_WRITABLE = 2;

    private static final MethodHandle OPEN = function("open", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT), 2);
    private static final MethodHandle CLOSE = function("close", FunctionDescriptor.ofVoid(JAVA_INT), -1);
    private static final MethodHandle IOCTL =
            function("ioctl", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, ADDRESS), 2);
    private static final MemorySegment PATH = Arena.ofAuto().allocateFrom(MAPS);

    private PagePermissions() {}

    /** Makes one system call for each mapping in the range. Empty if the kernel cannot be asked in this way. */
    static Optional<Boolean> query(long start, long end) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment query = arena.allocate(QUERY_BYTES, Long.BYTES);
            int maps = (int) OPEN.invokeExact(PATH, O_RDONLY_CLOEXEC);
            if (maps < 0) {
                return Optional.empty();
            }
            try {
                for (long at = start; at < end; at = query.get(JAVA_LONG, VMA_END)) {
                    if (!findWritable(maps, query, at)) {
                        // The query itself is in writable memory, so a kernel that knows the call finds that.
                        return findWritable(maps, query, query.address()) ? Optional.of(false) : Optional.empty();
                    }
                }
                return Optional.of(true);
            } finally {
                CLOSE.invokeExact(maps);
            }
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new LinkageError("The C library could not be called", e);
        }
    }

    /** Works on any kernel, by reading the list of all mappings up to the end of the range. */
    static boolean scan(long start, long end) throws IOException {
        try (var maps = new BufferedReader(new FileReader(MAPS, StandardCharsets.ISO_8859_1))) {
            long at = start;
            // Each line begins "7f2a1c000000-7f2a1c021000 rw-p", in ascending order.
            for (String line; at < end && (line = maps.readLine()) != null; ) {
                int dash = line.indexOf('-');
                int space = line.indexOf(' ');
                long mappingEnd = Long.parseUnsignedLong(line, dash + 1, space, 16);
                if (mappingEnd > at) {
                    if (Long.parseUnsignedLong(line, 0, dash, 16) > at || line.charAt(space + 2) != 'w') {
                        return false;
                    }
                    at = mappingEnd;
                }
            }
            return at >= end;
        }
    }

    private static boolean findWritable(int maps, MemorySegment query, long address) throws Throwable {
        query.set(JAVA_LONG, 0, QUERY_BYTES);
        query.set(JAVA_LONG, QUERY_FLAGS, VMA_WRITABLE);
        query.set(JAVA_LONG, QUERY_ADDRESS, address);
        return (int) IOCTL.invokeExact(maps, PROCMAP_QUERY, query) == 0;
    }

    private static MethodHandle function(String name, FunctionDescriptor type, int firstVariadic) {
        Linker linker = Linker.nativeLinker();
        MemorySegment symbol = linker.defaultLookup().findOrThrow(name);
        return firstVariadic < 0
                ? linker.downcallHandle(symbol, type)
                : linker.downcallHandle(symbol, type, Linker.Option.firstVariadicArg(firstVariadic));
    }
}
