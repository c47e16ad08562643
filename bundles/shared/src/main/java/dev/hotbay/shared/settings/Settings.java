package dev.hotbay.shared.settings;

import dev.hotbay.shared.text.Text;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.LoggerFactory;

/**
 * One bundle's settings: the keys and defaults of its configuration type, overlaid with what the user gave.
 *
 * <p>An unknown key or a bad value throws {@link IllegalArgumentException}, with a message fit for the user. Values
 * are checked as they are asked for, so read them all before applying any.
 */
public final class Settings {
    private static final int SHOWN_CHARACTERS = 80;
    private static final List<String> FRAMEWORK_PREFIXES = List.of(
            "service.", "component.", "felix.", "osgi.", "org.apache.", "objectclass", "hc.", "_felix_", ":", ".");
    private static final List<String> FRAMEWORK_SUFFIXES = List.of(".target", ".cardinality.minimum");

    private final Map<String, String> values;

    private Settings(Map<String, String> values) {
        this.values = values;
    }

    /** The settings of a bundle that nobody has configured. */
    public static Settings defaults(Class<? extends Annotation> type) {
        return read(type, Map.of());
    }

    /**
     * Reads a component's properties. Keys match in any case, and an empty value means the default.
     *
     * @param type the annotation type whose elements name the keys, as in Declarative Services
     * @param ownProperties service properties that the component itself declares, which are not settings
     */
    public static Settings read(Class<? extends Annotation> type, Map<String, ?> properties, String... ownProperties) {
        Map<String, String> values = declared(type);
        Map<String, String> given = new HashMap<>();
        List<String> unknown = new ArrayList<>();
        for (Map.Entry<String, ?> property : properties.entrySet()) {
            String key = Typed.clean(property.getKey()).toLowerCase(Locale.ROOT);
            if (values.containsKey(key)) {
                String value = Typed.clean(String.valueOf(property.getValue()));
                // Declarative Services adds the default under the exact key; a misread spelling is the user's word.
                if (!value.isEmpty() && !(key.equals(property.getKey()) && given.containsKey(key))) {
                    given.put(key, value);
                }
            } else if (!isFrameworks(key)
                    && !isComment(key)
                    && !List.of(ownProperties).contains(property.getKey())) {
                unknown.add(quoted(key));
            }
        }
        if (!unknown.isEmpty()) {
            unknown.sort(null);
            throw new IllegalArgumentException("Unknown setting " + String.join(", ", unknown)
                    + ". The known settings are: " + String.join(", ", values.keySet()) + ".");
        }
        values.putAll(given);
        return new Settings(values);
    }

    /**
     * Hands a component's new properties to it, or logs why they are refused. Configuration Admin has no way to return
     * an error, and a component that threw would be taken out of service.
     *
     * @param action reads every value before it changes anything, so that a refusal leaves all the old ones in force
     */
    public static void apply(Class<? extends Annotation> type, Map<String, ?> properties, Consumer<Settings> action) {
        try {
            action.accept(read(type, properties));
        } catch (IllegalArgumentException refusal) {
            Object pid = Objects.requireNonNullElse(properties.get("service.pid"), type.getPackageName());
            LoggerFactory.getLogger(Settings.class)
                    .error("The settings of {} are unchanged. {}", pid, refusal.getMessage());
        }
    }

    /** The value as text; empty where there is neither a value nor a default. */
    public String text(String key) {
        String value = values.get(key);
        if (value == null) {
            throw new NoSuchElementException(key + " is not declared; these are: " + values.keySet());
        }
        return value;
    }

    /** A path, if one is set. A leading {@code ~/} is the user's home. */
    public Optional<Path> path(String key) {
        String text = text(key);
        try {
            return text.isEmpty()
                    ? Optional.empty()
                    : Optional.of(
                            text.startsWith("~/")
                                    ? Path.of(System.getProperty("user.home"), text.substring(2))
                                    : Path.of(text));
        } catch (InvalidPathException e) {
            throw refused(key, "a path");
        }
    }

    /** A size in bytes, written as {@code 536870912}, {@code 512MiB}, {@code 512m} or {@code 0.5G}. */
    public long bytes(String key) {
        return number(key, Quantity::bytes, "a size such as 4096, 512MiB or 0.5G, below 8192P");
    }

    /** A size in bytes between two inclusive bounds. */
    public long bytes(String key, long min, long max) {
        long bytes = bytes(key);
        if (bytes < min || bytes > max) {
            throw refused(key, "a size " + range(min, max, Long.MAX_VALUE) + " bytes");
        }
        return bytes;
    }

    /** A length of time, written as {@code 30s}, {@code 100ms} or {@code 1.5h}. It always fits in nanoseconds. */
    public Duration duration(String key) {
        return Duration.ofNanos(
                number(key, Quantity::nanoseconds, "a time with a unit, such as 100ms, 30s or 5min, below 290 years"));
    }

    /** A whole number. */
    public int integer(String key) {
        return (int) number(key, text -> OptionalLong.of(Integer.parseInt(text.replace("_", ""))), "a whole number");
    }

    /** A whole number between two inclusive bounds. */
    public int integer(String key, int min, int max) {
        int value = integer(key);
        if (value < min || value > max) {
            throw refused(key, "a whole number " + range(min, max, Integer.MAX_VALUE));
        }
        return value;
    }

    /** A switch: true, on, yes or 1, or false, off, no or 0, in any case. */
    public boolean flag(String key) {
        return switch (word(key)) {
            case "true", "on", "yes", "1" -> true;
            case "false", "off", "no", "0" -> false;
            default -> throw refused(key, "true or false");
        };
    }

    /** One of an enumeration's constants, by its name in any case. */
    public <E extends Enum<E>> E choice(String key, Class<E> type) {
        E[] choices = type.getEnumConstants();
        List<String> names = Arrays.stream(choices)
                .map(choice -> choice.name().toLowerCase(Locale.ROOT))
                .toList();
        int index = names.indexOf(word(key).replace('-', '_'));
        if (index < 0) {
            throw refused(key, "one of " + String.join(", ", names));
        }
        return choices[index];
    }

    @Override
    public String toString() {
        return Text.printable(values.toString());
    }

    private String word(String key) {
        return Typed.withoutComment(text(key)).toLowerCase(Locale.ROOT);
    }

    private long number(String key, Function<String, OptionalLong> parser, String expected) {
        try {
            return parser.apply(word(key)).orElseThrow(() -> refused(key, expected));
        } catch (NumberFormatException e) {
            throw refused(key, expected);
        }
    }

    private IllegalArgumentException refused(String key, String expected) {
        return new IllegalArgumentException(
                "The setting " + key + " is " + quoted(text(key)) + ", but must be " + expected + ".");
    }

    private static String range(long min, long max, long unbounded) {
        return max == unbounded ? "of at least " + min : "from " + min + " to " + max;
    }

    private static String quoted(String text) {
        return '"' + Text.printable(text, SHOWN_CHARACTERS) + '"';
    }

    private static Map<String, String> declared(Class<? extends Annotation> type) {
        Map<String, String> defaults = new TreeMap<>();
        for (Method element : type.getDeclaredMethods()) {
            // The Declarative Services spelling: one underscore is a dot, and two are an underscore.
            String key = element.getName().replace('_', '.').replace("..", "_");
            Object value = element.getDefaultValue();
            defaults.put(key.toLowerCase(Locale.ROOT), value == null ? "" : value.toString());
        }
        return defaults;
    }

    private static boolean isFrameworks(String key) {
        for (String prefix : FRAMEWORK_PREFIXES) {
            if (key.startsWith(prefix)) {
                return true;
            }
        }
        return FRAMEWORK_SUFFIXES.stream().anyMatch(key::endsWith);
    }

    /** Behind a byte-order mark, a file's first comment or blank line is read as a key. */
    private static boolean isComment(String key) {
        return key.isEmpty() || key.startsWith("#") || key.startsWith("!");
    }
}
