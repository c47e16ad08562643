package dev.hotbay.internal.container;

import dev.hotbay.shared.settings.Settings;
import dev.hotbay.shared.text.Text;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** One setting, as its bundle's Metatype file declares it. */
record Setting(String pid, String key, String defaultValue) {
    static final String PID_PREFIX = "hotbay.";

    /** The name that users type. */
    String name() {
        return pid.substring(PID_PREFIX.length()) + "." + key;
    }

    /**
     * Refuses a value that is not of the default's kind. A running bundle can only log a bad value and go on, but at
     * the start there is someone to tell. Ranges and choices remain the bundle's to check.
     */
    void check(String value) {
        List<Kind> kinds = Arrays.stream(Kind.values())
                .filter(kind -> kind.describes(defaultValue))
                .toList();
        if (!value.isBlank() && !kinds.isEmpty() && kinds.stream().noneMatch(kind -> kind.reads(value))) {
            throw new IllegalArgumentException("The setting %s is \"%s\", but must be %s. Its default is %s."
                    .formatted(name(), Text.printable(value, 80), kinds.getFirst().description, defaultValue));
        }
    }

    @interface OneValue {
        String value();
    }

    private enum Kind {
        FLAG("true or false"),
        NUMBER("a whole number"),
        SIZE("a size such as 4096, 512MiB or 0.5G"),
        TIME("a time with a unit, such as 100ms or 30s");

        private final String description;

        Kind(String description) {
            this.description = description;
        }

        /** A default of "on" or "off" may belong to a longer list of choices. */
        boolean describes(String defaultValue) {
            return this == FLAG ? defaultValue.equals("true") || defaultValue.equals("false") : reads(defaultValue);
        }

        boolean reads(String text) {
            BiConsumer<Settings, String> reader = switch (this) {
                case FLAG -> Settings::flag;
                case NUMBER -> Settings::integer;
                case SIZE -> Settings::bytes;
                case TIME -> Settings::duration;
            };
            try {
                reader.accept(Settings.read(OneValue.class, Map.of("value", text)), "value");
                return true;
            } catch (IllegalArgumentException _) {
                return false;
            }
        }
    }
}
