package dev.hotbay.shared.driver;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.ffm.LibrarySearch;
import dev.hotbay.ffm.NativeAccess;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.shared.library.SearchOrder;
import dev.hotbay.shared.settings.Settings;
import java.lang.annotation.Annotation;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Where a driver's library is: at the path of the setting {@code library}, or else where {@link SearchOrder} finds it. */
final class LibrarySetting {
    private final String kind;
    private final Class<? extends Annotation> type;
    private final List<String> names;
    private volatile String path = "";
    private volatile Settings settings;

    LibrarySetting(String kind, Class<? extends Annotation> type, List<String> names) {
        this.kind = kind;
        this.type = type;
        this.names = names;
        this.settings = Settings.defaults(type);
    }

    /** Takes new settings, and returns whether the path has changed. Bad ones are logged, and change nothing. */
    boolean update(Map<String, ?> properties) {
        String before = path;
        Settings.apply(type, properties, given -> {
            path = given.path("library").map(Path::toString).orElse("");
            settings = given;
        });
        return !path.equals(before);
    }

    Optional<Path> path(String key) {
        return settings.path(key);
    }

    NativeLibrary load() {
        LibrarySearch search = SearchOrder.search(path, names);
        String remedy = NativeAccess.denial().isPresent()
                ? ""
                : " Install it, or give its path in the setting driver." + kind + ".library."
                        + SearchOrder.prerequisite(names);
        return search.find().orElseThrow(() -> new UnavailableException(search.reason() + remedy));
    }
}
