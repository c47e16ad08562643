package dev.hotbay.shared.library;

import dev.hotbay.ffm.CName;
import java.lang.reflect.Field;

/** Names a vendor's code from the class that mirrors its C enumeration, so that the names are written once. */
public final class CodeNames {
    private CodeNames() {}

    /** The C name of the {@code int} constant in that class which has this value. */
    public static String of(Class<?> enumeration, int code) {
        for (Field field : enumeration.getDeclaredFields()) {
            if (field.getType() == int.class && valueOf(field) == code) {
                CName name = field.getAnnotation(CName.class);
                return name == null ? field.getName() : name.value();
            }
        }
        return "an unknown code";
    }

    private static int valueOf(Field constant) {
        try {
            constant.setAccessible(true);
            return constant.getInt(null);
        } catch (IllegalAccessException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }
}
