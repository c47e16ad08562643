package dev.hotbay.itests.mixed;

import dev.hotbay.device.Memory;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import java.util.List;
import java.util.stream.IntStream;

/** A view for one call. It is closed as soon as that returns, so that queued work is what holds it. */
record Region(Memory memory, Cells cells) implements AutoCloseable {
    private static final List<DataType> TYPES = List.of(DataType.INT8, DataType.INT16, DataType.INT32);
    private static final int LONGEST_AXIS = 24;

    /** So many bytes in a row, anywhere in the buffer. */
    static Region dense(World world, Handle handle, int length) {
        int start = world.random.nextInt(handle.length() - length + 1);
        return noted(
                world, handle.buffer().slice(start, length), handle.block().cells(handle.offset() + start, length));
    }

    /** A length for {@link #dense}, often the longest. */
    static int length(World world, int longest) {
        return world.oneIn(3) ? longest : 1 + world.random.nextInt(longest);
    }

    /** A matrix for {@link #strided} that fits into so many bytes. */
    static Layout matrix(World world, int room) {
        DataType type = room < Integer.BYTES ? DataType.INT8 : world.pick(TYPES);
        int elements = room / (int) type.byteSize(1);
        int rows = 1 + world.random.nextInt(Math.min(LONGEST_AXIS, elements));
        return Layout.dense(type, rows, 1 + world.random.nextInt(Math.min(LONGEST_AXIS, elements / rows)));
    }

    /** The matrix with any of: gaps, swapped axes, a reversed axis and, if it is only read, a repeated row. */
    static Region strided(World world, Handle handle, Layout matrix, boolean onlyRead) {
        int size = (int) matrix.dataType().byteSize(1);
        int inner = world.random.nextInt(2);
        long[] shape = matrix.shape();
        long[] strides = new long[2];
        long room = handle.length() / size / shape[1 - inner];
        strides[inner] = room >= 2 * shape[inner] && world.oneIn(4) ? 2 : 1;
        strides[1 - inner] = Math.min(room, strides[inner] * shape[inner] + world.random.nextInt(5));
        if (world.oneIn(5)) {
            strides[world.random.nextInt(2)] *= -1;
        }
        if (onlyRead && world.oneIn(6)) {
            strides[0] = 0;
        }
        Layout layout = Layout.strided(matrix.dataType(), shape, strides);
        long spare = handle.length() - (layout.endOffset() - layout.lowestOffset());
        long first = world.random.nextLong(spare / size + 1) * size - layout.lowestOffset();
        int[] offsets = IntStream.range(0, (int) layout.byteSize())
                .map(index -> {
                    long element = index / size / shape[1] * strides[0] + index / size % shape[1] * strides[1];
                    return (int) (handle.offset() + first + element * size + index % size);
                })
                .toArray();
        world.note(layout);
        return noted(world, handle.buffer().tensor(first, layout), new Cells(handle.block(), offsets));
    }

    static Region any(World world, Handle handle, boolean onlyRead) {
        return world.oneIn(3)
                ? strided(world, handle, matrix(world, handle.length()), onlyRead)
                : dense(world, handle, length(world, handle.length()));
    }

    private static Region noted(World world, Memory memory, Cells cells) {
        world.note(cells);
        return new Region(memory, cells);
    }

    int length() {
        return cells.offsets.length;
    }

    @Override
    public void close() {
        memory.close();
    }
}
