package dev.hotbay.engine.onnx.internal.capi;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.NativeMemory;

/**
 * A member of a struct that holds only function pointers.
 *
 * @param table the struct's C name
 */
public record Slot(String table, int index, CFunction function) {
    Slot(int index, CFunction function) {
        this("OrtApi", index, function);
    }

    NativeFunction in(long struct) {
        return NativeFunction.at(function, NativeMemory.ALL.get(JAVA_LONG, struct + (long) index * Long.BYTES));
    }
}
