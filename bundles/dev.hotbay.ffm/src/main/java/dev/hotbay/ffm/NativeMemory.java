package dev.hotbay.ffm;

import java.lang.foreign.MemorySegment;

/** Unchecked access to the memory of the process. */
public final class NativeMemory {
    /**
     * All of memory, with addresses as offsets. As it is a constant that never closes, compiled code drops its liveness
     * checks. The caller answers for the range. Where {@link NativeAccess} is denied it is empty.
     */
    @SuppressWarnings("restricted")
    public static final MemorySegment ALL =
            NativeAccess.denial().isEmpty() ? MemorySegment.NULL.reinterpret(Long.MAX_VALUE) : MemorySegment.NULL;

    private NativeMemory() {}

    /**
     * Reads a C string.
     *
     * @param address the start of UTF-8 text that ends in a zero byte, or 0
     * @return the text, which is empty for a null pointer
     */
    public static String string(long address) {
        return address == 0 ? "" : ALL.getString(address);
    }
}
