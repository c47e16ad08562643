package dev.hotbay.python.internal.exchange;

import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.python.internal.capi.CApi;
import dev.hotbay.python.internal.capi.Py;
import dev.hotbay.python.internal.capi.Refs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Converts between Java's values and Python's. A value that has no counterpart is an IllegalArgumentException. */
public final class ValueConverter {
    /** Also stops a list that contains itself. */
    private static final int MAX_DEPTH = 32;

    private static final long TPFLAGS_LONG = 1L << 24;
    private static final long TPFLAGS_LIST_OR_TUPLE = 3L << 25;
    private static final long TPFLAGS_UNICODE = 1L << 28;
    private static final long TPFLAGS_DICT = 1L << 29;
    private static final long FLOAT = Py.name("__float__");

    private final TensorObjects objects;
    private final Importer importer;

    public ValueConverter(TensorObjects objects, Importer importer) {
        this.objects = objects;
        this.importer = importer;
    }

    /** Another hold on the same bytes, in the same scope. */
    public static Tensor share(Tensor tensor) {
        // A slice, unlike retain, leaves the charge for the memory with whichever scope has it.
        Layout layout = tensor.layout();
        return layout.rank() > 0
                ? tensor.slice(0, 0, layout.size(0))
                : tensor.retain(tensor.device().scope());
    }

    /** Python takes holds of its own on any tensors. */
    public long toPython(@Nullable Object value) {
        return toPython(value, 0);
    }

    /** Converts a value that has no tensor in it. */
    public @Nullable Object plain(long object) {
        return toJava(
                object,
                tensor -> {
                    throw new IllegalArgumentException("A " + Py.typeName(tensor) + " was found among plain values.");
                },
                0);
    }

    /** Each tensor is a new hold. It is given to {@code keep}, which returns it or one to use instead. */
    public @Nullable Object toJava(long object, UnaryOperator<Tensor> keep) {
        return toJava(
                object,
                tensor -> keep.apply(
                        objects.isTensor(tensor)
                                ? share(objects.get(tensor, Py.VALUE_ERROR))
                                : importer.view(tensor, this)),
                0);
    }

    private long toPython(@Nullable Object value, int depth) {
        checkDepth(depth);
        try (Refs refs = new Refs()) {
            return switch (value) {
                case null -> Py.retain(Py.NONE);
                case Boolean flag -> Py.retain(flag ? Py.TRUE : Py.FALSE);
                case Long _, Integer _, Short _, Byte _ -> Py.integer(((Number) value).longValue());
                case Double _, Float _ -> Py.real(((Number) value).doubleValue());
                case String _, Path _ -> Py.string(value.toString());
                case Tensor tensor -> objects.wrap(share(tensor));
                case List<?> list -> {
                    long[] items = list.stream()
                            .mapToLong(item -> refs.own(toPython(item, depth + 1)))
                            .toArray();
                    yield Py.check(CApi.SEQUENCE_LIST.call(refs.own(Py.tuple(items))));
                }
                case Map<?, ?> map -> {
                    long dict = refs.own(CApi.DICT_NEW.call());
                    map.forEach((key, item) -> Py.checkStatus(CApi.DICT_SET_ITEM.call(
                            dict, refs.own(toPython(key, depth + 1)), refs.own(toPython(item, depth + 1)))));
                    yield Py.retain(dict);
                }
                default ->
                    throw new IllegalArgumentException("A " + value.getClass().getName() + " has no Python form. Pass"
                            + " tensors, numbers, booleans, strings, and lists and maps of those.");
            };
        }
    }

    private @Nullable Object toJava(long object, LongFunction<Tensor> tensors, int depth) {
        checkDepth(depth);
        if (object == Py.NONE) {
            return null;
        }
        if (object == Py.TRUE || object == Py.FALSE) {
            return object == Py.TRUE;
        }
        long flags = CApi.TYPE_GET_FLAGS.call(Py.typeOf(object));
        if ((flags & TPFLAGS_LONG) != 0) {
            return Py.asLong(object);
        }
        if ((flags & TPFLAGS_UNICODE) != 0) {
            return Py.text(object);
        }
        if ((flags & TPFLAGS_LIST_OR_TUPLE) != 0) {
            return toList(object, tensors, depth + 1);
        }
        if ((flags & TPFLAGS_DICT) != 0) {
            return toMap(object, tensors, depth);
        }
        if (Importer.accepts(object)) {
            return tensors.apply(object);
        }
        if (CApi.INDEX_CHECK.call(object) != 0) {
            return Py.asLong(object);
        }
        if (Py.has(object, FLOAT)) {
            return Py.asDouble(object);
        }
        throw new IllegalArgumentException(
                "A " + Py.typeName(object) + " is not a tensor, and has no other Java form.");
    }

    private List<@Nullable Object> toList(long sequence, LongFunction<Tensor> tensors, int depth) {
        try (Refs refs = new Refs()) {
            // A snapshot, since a producer's code may run between two items and change the list.
            long tuple = refs.own(CApi.SEQUENCE_TUPLE.call(sequence));
            List<@Nullable Object> list = new ArrayList<>();
            for (long i = 0, size = CApi.TUPLE_SIZE.call(tuple); i < size; i++) {
                list.add(toJava(CApi.TUPLE_GET_ITEM.call(tuple, i), tensors, depth));
            }
            return list;
        }
    }

    private Map<@Nullable Object, @Nullable Object> toMap(long dict, LongFunction<Tensor> tensors, int depth) {
        try (Refs refs = new Refs()) {
            Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
            for (Object item : toList(refs.own(CApi.MAPPING_ITEMS.call(dict)), tensors, depth)) {
                if (item instanceof List<?> pair) {
                    map.put(pair.getFirst(), pair.getLast());
                }
            }
            return map;
        }
    }

    private static void checkDepth(int depth) {
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException("Lists and maps may be nested " + MAX_DEPTH + " deep, and no deeper.");
        }
    }
}
