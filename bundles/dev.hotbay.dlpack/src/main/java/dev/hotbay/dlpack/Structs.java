package dev.hotbay.dlpack;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;

/** Reads and writes the structs of {@code dlpack.h} on a 64-bit platform. */
final class Structs {
    private static final int MAJOR_VERSION = 1;
    private static final int MINOR_VERSION = 3;

    // DLTensor
    private static final long DATA = 0;
    private static final long DEVICE_TYPE = 8;
    private static final long DEVICE_ID = 12;
    private static final long NDIM = 16;
    private static final long CODE = 20;
    private static final long BITS = 21;
    private static final long LANES = 22;
    private static final long SHAPE = 24;
    private static final long STRIDES = 32;
    private static final long BYTE_OFFSET = 40;

    // DLManagedTensor, which begins with its DLTensor
    private static final long LEGACY_CONTEXT = 48;
    private static final long LEGACY_DELETER = 56;

    // DLManagedTensorVersioned
    private static final long MAJOR = 0;
    private static final long MINOR = 4;
    private static final long CONTEXT = 8;
    private static final long DELETER = 16;
    private static final long FLAGS = 24;
    private static final long TENSOR = 32;

    /** Where an export keeps its shape and strides: past the end of either struct. */
    private static final long DIMENSIONS = 80;

    private static final long FLAG_READ_ONLY = 1;
    private static final long FLAG_IS_COPIED = 2;
    private static final long FLAG_SUB_BYTE_PADDED = 4;

    /** Constant and unbounded, so that the JIT drops the checks of each access. */
    private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private Structs() {}

    static long byteSize(Layout layout) {
        return DIMENSIONS + 2L * Long.BYTES * layout.rank();
    }

    static void write(long struct, Abi abi, TensorDescriptor descriptor, long deleter) {
        long tensor = struct;
        if (abi == Abi.VERSIONED) {
            MEMORY.set(JAVA_INT_UNALIGNED, struct + MAJOR, MAJOR_VERSION);
            MEMORY.set(JAVA_INT_UNALIGNED, struct + MINOR, MINOR_VERSION);
            setLong(struct + CONTEXT, struct);
            setLong(struct + FLAGS, descriptor.readOnly() ? FLAG_READ_ONLY : 0);
            tensor += TENSOR;
        } else {
            setLong(struct + LEGACY_CONTEXT, struct);
        }
        setDeleter(struct, abi, deleter);

        Layout layout = descriptor.layout();
        DataType type = layout.dataType();
        long shape = struct + DIMENSIONS;
        long strides = shape + (long) Long.BYTES * layout.rank();
        setLong(tensor + DATA, descriptor.address());
        setDevice(struct, abi, descriptor.device());
        MEMORY.set(JAVA_INT_UNALIGNED, tensor + NDIM, layout.rank());
        MEMORY.set(JAVA_BYTE, tensor + CODE, (byte) type.code());
        MEMORY.set(JAVA_BYTE, tensor + BITS, (byte) type.bits());
        MEMORY.set(JAVA_SHORT_UNALIGNED, tensor + LANES, (short) type.lanes());
        setLong(tensor + SHAPE, shape);
        setLong(tensor + STRIDES, strides);
        setLong(tensor + BYTE_OFFSET, 0); // Some consumers ignore it.
        for (int axis = 0; axis < layout.rank(); axis++) {
            setLong(shape + (long) Long.BYTES * axis, layout.size(axis));
            setLong(strides + (long) Long.BYTES * axis, layout.stride(axis));
        }
    }

    /** Throws IllegalArgumentException for a struct that makes no sense. */
    static TensorDescriptor read(long struct, Abi abi) {
        if (abi == Abi.LEGACY) {
            return readTensor(struct, 0);
        }
        int major = MEMORY.get(JAVA_INT_UNALIGNED, struct + MAJOR);
        if (major != MAJOR_VERSION) {
            throw new IllegalArgumentException("It has major version " + Integer.toUnsignedString(major)
                    + ", and Hotbay reads version " + MAJOR_VERSION + ".");
        }
        return readTensor(struct + TENSOR, getLong(struct + FLAGS));
    }

    private static TensorDescriptor readTensor(long tensor, long flags) {
        DataType type = new DataType(
                Byte.toUnsignedInt(MEMORY.get(JAVA_BYTE, tensor + CODE)),
                Byte.toUnsignedInt(MEMORY.get(JAVA_BYTE, tensor + BITS)),
                Short.toUnsignedInt(MEMORY.get(JAVA_SHORT_UNALIGNED, tensor + LANES)));
        if ((flags & FLAG_SUB_BYTE_PADDED) != 0 && type.bits() < Byte.SIZE) {
            throw new IllegalArgumentException("Its " + type + " elements are padded, and Hotbay takes them packed.");
        }
        int rank = MEMORY.get(JAVA_INT_UNALIGNED, tensor + NDIM);
        Layout.checkRank(rank);
        long shape = getLong(tensor + SHAPE);
        long strides = getLong(tensor + STRIDES);
        if (rank > 0 && (shape <= 0 || strides < 0)) {
            throw new IllegalArgumentException("It has " + rank + " dimensions, and no pointer to their sizes.");
        }
        Layout layout = new Layout(type, longs(shape, rank), strides == 0 ? null : longs(strides, rank));
        DlDevice device = new DlDevice(
                MEMORY.get(JAVA_INT_UNALIGNED, tensor + DEVICE_TYPE),
                MEMORY.get(JAVA_INT_UNALIGNED, tensor + DEVICE_ID));
        long address = firstElement(getLong(tensor + DATA), getLong(tensor + BYTE_OFFSET), layout);
        return new TensorDescriptor(address, device, layout, (flags & FLAG_READ_ONLY) != 0);
    }

    private static long firstElement(long data, long byteOffset, Layout layout) {
        if (data == 0) {
            return 0; // An offset must not disguise a null pointer.
        }
        long address = data + byteOffset;
        if ((data | byteOffset | address | (address + layout.endOffset())) < 0
                || address + layout.lowestOffset() <= 0) {
            throw new IllegalArgumentException("Its elements lie outside the address space.");
        }
        return address;
    }

    static void markCopied(long versionedStruct) {
        setLong(versionedStruct + FLAGS, getLong(versionedStruct + FLAGS) | FLAG_IS_COPIED);
    }

    static void setDevice(long struct, Abi abi, DlDevice device) {
        long tensor = abi == Abi.VERSIONED ? struct + TENSOR : struct;
        MEMORY.set(JAVA_INT_UNALIGNED, tensor + DEVICE_TYPE, device.type());
        MEMORY.set(JAVA_INT_UNALIGNED, tensor + DEVICE_ID, device.id());
    }

    static long deleter(long struct, Abi abi) {
        return getLong(struct + (abi == Abi.VERSIONED ? DELETER : LEGACY_DELETER));
    }

    static void setDeleter(long struct, Abi abi, long deleter) {
        setLong(struct + (abi == Abi.VERSIONED ? DELETER : LEGACY_DELETER), deleter);
    }

    private static long[] longs(long address, int count) {
        long[] values = new long[count];
        for (int i = 0; i < count; i++) {
            values[i] = getLong(address + (long) Long.BYTES * i);
        }
        return values;
    }

    private static long getLong(long address) {
        return MEMORY.get(JAVA_LONG_UNALIGNED, address);
    }

    private static void setLong(long address, long value) {
        MEMORY.set(JAVA_LONG_UNALIGNED, address, value);
    }
}
