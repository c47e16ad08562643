package dev.hotbay.safetensors.internal.exchange;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.hotbay.core.HotbayException;
import dev.hotbay.device.SharedMemory.Handle;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.safetensors.internal.format.Limit;
import dev.hotbay.shared.descriptor.Descriptors;
import dev.hotbay.shared.descriptor.Libc;
import java.lang.foreign.MemorySegment;

/**
 * What a holder gives to whoever connects. The table of contents travels as a memory file, so the message is short
 * whatever the model, and a holder never waits for a reader. It owns both descriptors; close it exactly once.
 *
 * @param holder who gave it, for messages
 */
record Answer(Greeting greeting, int memory, int contents, String holder) implements AutoCloseable {
    private static final int SEALS =
            Descriptors.F_SEAL_SHRINK | Descriptors.F_SEAL_GROW | Descriptors.F_SEAL_WRITE | Descriptors.F_SEAL_SEAL;

    /** Copies the memory's descriptor, so that the answer outlives the buffer that it came from. */
    static Answer of(Greeting greeting, int memory, byte[] contents) {
        int file = Descriptors.createMemoryFile("hotbay-contents", 0);
        try (Scratch bytes = Scratch.take(contents.length)) {
            bytes.segment().copyFrom(MemorySegment.ofArray(contents));
            if (Descriptors.call(Libc.PWRITE, file, bytes.address(), contents.length, 0) != contents.length
                    || Descriptors.addSeals(file, SEALS) < 0) {
                throw new HotbayException("The table of contents could not be put in a sealed memory file.");
            }
            return new Answer(greeting, Descriptors.duplicate(memory), file, "this process");
        } catch (RuntimeException | Error e) {
            Descriptors.close(file);
            throw e;
        }
    }

    Handle handle() {
        return new Handle(greeting.memory(), memory, greeting.bytes(), greeting.mappedBytes());
    }

    /** Only a sealed memory file is sure to be read without waiting. */
    byte[] readContents() {
        long size = (Descriptors.seals(contents) & SEALS) == SEALS ? Descriptors.size(contents) : -1;
        if (size < Long.BYTES || size - Long.BYTES > Limit.HEADER_BYTES.max()) {
            throw new HotbayException(
                    "Its table of contents is not a sealed memory file within the " + Limit.HEADER_BYTES + ".");
        }
        try (Scratch bytes = Scratch.take(size)) {
            long count = Descriptors.call(Libc.PREAD, contents, bytes.address(), size, 0);
            return bytes.segment().asSlice(0, count).toArray(JAVA_BYTE);
        }
    }

    @Override
    public void close() {
        Descriptors.close(memory);
        Descriptors.close(contents);
    }
}
