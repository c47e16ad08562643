package dev.hotbay.python.internal.capi;

import java.util.Arrays;

/** New references that are released together. */
public final class Refs implements AutoCloseable {
    private long[] objects = new long[4];
    private int count;

    /** Takes over the result of a C call, and throws if that failed. */
    public long own(long object) {
        Py.check(object);
        if (count == objects.length) {
            objects = Arrays.copyOf(objects, 2 * count);
        }
        objects[count++] = object;
        return object;
    }

    @Override
    public void close() {
        while (count > 0) {
            Py.release(objects[--count]);
        }
    }
}
