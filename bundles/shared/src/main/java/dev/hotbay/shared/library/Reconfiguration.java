package dev.hotbay.shared.library;

import dev.hotbay.shared.settings.Settings;
import java.lang.annotation.Annotation;
import java.util.Map;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** Applies a component's new settings, unless they are bad. */
public final class Reconfiguration {
    private Reconfiguration() {}

    /** Hands the settings to an action, which must read them all before it changes anything. */
    public static void apply(Class<? extends Annotation> type, Map<String, ?> properties, Consumer<Settings> action) {
        try {
            action.accept(Settings.read(type, properties));
        } catch (IllegalArgumentException refusal) {
            LoggerFactory.getLogger(type.getPackageName()).error("{} The old settings stay.", refusal.getMessage());
        }
    }
}
