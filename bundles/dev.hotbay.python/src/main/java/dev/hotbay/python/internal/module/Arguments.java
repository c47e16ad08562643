package dev.hotbay.python.internal.module;

import dev.hotbay.device.Tensor;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The arguments of one of the module's functions, in their Java forms. */
public record Arguments(List<?> values) {
    private static final Map<Class<?>, String> NAMES = Map.of(
            Tensor.class,
            "a tensor",
            String.class,
            "a string",
            Long.class,
            "an integer",
            List.class,
            "a list",
            Map.class,
            "a dict");

    public <T> T get(int index, Class<T> type, String name) {
        return as(values.get(index), type, name);
    }

    <T> @Nullable T optional(int index, Class<T> type, String name) {
        return values.get(index) == null ? null : get(index, type, name);
    }

    public static <T> T as(@Nullable Object value, Class<T> type, String name) {
        if (!type.isInstance(value)) {
            throw new IllegalArgumentException(name + " must be " + NAMES.get(type) + ".");
        }
        return type.cast(value);
    }
}
