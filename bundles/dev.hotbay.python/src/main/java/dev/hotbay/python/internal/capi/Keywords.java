package dev.hotbay.python.internal.capi;

import java.util.List;

/** Reads the keyword names of a vectorcall. NumPy passes the same tuple each time, so the last one is remembered. */
public final class Keywords {
    private static final int[] NONE = {};

    private final String function;
    private final List<String> parameters;
    private final long[] interned;
    private long lastNames;
    private int[] lastIndices = NONE;

    public Keywords(String function, String... parameters) {
        this.function = function;
        this.parameters = List.of(parameters);
        this.interned = this.parameters.stream().mapToLong(Py::name).toArray();
    }

    /** For each name in the tuple, which may be 0, the index of its parameter. */
    public int[] indices(long names) {
        if (names == lastNames) {
            return lastIndices;
        }
        int[] indices = names == 0 ? NONE : new int[(int) CApi.TUPLE_SIZE.call(names)];
        for (int i = 0; i < indices.length; i++) {
            indices[i] = index(CApi.TUPLE_GET_ITEM.call(names, i));
        }
        long forgotten = lastNames;
        lastNames = Py.retain(names); // Held, or another tuple could take its address.
        lastIndices = indices;
        Py.release(forgotten);
        return indices;
    }

    private int index(long name) {
        for (int i = 0; i < interned.length; i++) {
            if (interned[i] == name) {
                return i;
            }
        }
        String text = Py.text(name);
        if (!parameters.contains(text)) {
            throw Py.raise(Py.TYPE_ERROR, function + "() got an unexpected keyword argument '" + text + "'.");
        }
        return parameters.indexOf(text);
    }
}
