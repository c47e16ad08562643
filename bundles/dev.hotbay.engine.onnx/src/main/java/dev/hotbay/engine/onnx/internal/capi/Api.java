package dev.hotbay.engine.onnx.internal.capi;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.model.ModelException;
import dev.hotbay.shared.text.Text;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One library's table of functions, with statuses turned into exceptions. Thread-safe. */
public final class Api {
    private static final int SLOTS = Ort.GET_TENSOR_ELEMENT_TYPE_AND_SHAPE_DATA_REFERENCE.index() + 1;
    private static final int SHOWN_CHARACTERS = 1000;

    private final long table;
    private final String version;

    /** Filled on first use. A race only finds a function twice, as it is immutable. */
    private final @Nullable NativeFunction[] functions = new NativeFunction[SLOTS];

    /** Throws {@link UnavailableException} if the library is too old. */
    public Api(NativeLibrary library) {
        long base = library.function(Ort.GET_API_BASE).call();
        version = NativeMemory.string(Ort.GET_VERSION_STRING.in(base).call());
        table = Ort.GET_API.in(base).call(Ort.ORT_API_VERSION);
        if (table == 0) {
            throw new UnavailableException("%s is ONNX Runtime %s, and Hotbay needs 1.%d or later."
                    .formatted(library, version, Ort.ORT_API_VERSION));
        }
    }

    /** Reads an element of a C array of pointers or 64-bit integers. */
    public static long element(long array, int index) {
        return NativeMemory.ALL.get(JAVA_LONG, array + (long) index * Long.BYTES);
    }

    public String version() {
        return version;
    }

    /** The function itself, for those that return no status. */
    public NativeFunction function(Slot slot) {
        NativeFunction function = functions[slot.index()];
        if (function == null) {
            function = slot.in(table);
            functions[slot.index()] = function;
        }
        return function;
    }

    /** Calls a function, and throws a {@link ModelException} with the library's own words if it fails. */
    public void call(Slot slot, long... arguments) {
        long status = function(slot).call(arguments);
        if (status != 0) {
            throw failure(slot, status);
        }
    }

    /** Calls a function whose last parameter, which is left out here, receives its result. */
    public long get(Slot slot, long... arguments) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            long[] all = Arrays.copyOf(arguments, arguments.length + 1);
            all[arguments.length] = out.address();
            call(slot, all);
            return out.getLong(0);
        }
    }

    /** Calls a function that takes a key and a value as strings. */
    public void set(Slot slot, long object, String key, String value) {
        try (Scratch name = Scratch.of(key);
                Scratch text = Scratch.of(value)) {
            call(slot, object, name.address(), text.address());
        }
    }

    /** Calls one of the {@code Release} functions, unless there is nothing to release. */
    public void release(Slot slot, long object) {
        if (object != 0) {
            function(slot).call(object);
        }
    }

    /** Frees what a function made with {@link Ort#GET_ALLOCATOR_WITH_DEFAULT_OPTIONS the default allocator}. */
    public void free(long memory) {
        call(Ort.ALLOCATOR_FREE, get(Ort.GET_ALLOCATOR_WITH_DEFAULT_OPTIONS), memory);
    }

    private ModelException failure(Slot slot, long status) {
        try {
            String words = NativeMemory.string(function(Ort.GET_ERROR_MESSAGE).call(status));
            return new ModelException(
                    "ONNX Runtime's " + slot.function().name() + " failed: "
                            + Text.printable(words.strip().replace('\n', ' '), SHOWN_CHARACTERS),
                    (int) function(Ort.GET_ERROR_CODE).call(status));
        } finally {
            release(Ort.RELEASE_STATUS, status);
        }
    }
}
