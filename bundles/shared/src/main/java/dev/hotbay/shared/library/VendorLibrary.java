package dev.hotbay.shared.library;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.LibrarySearch;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.shared.settings.Settings;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A vendor's library, loaded on first need from where {@link SearchOrder} finds it. Thread-safe. */
public final class VendorLibrary {
    private final String remedy;
    private final List<CFunction> required;
    private final List<String> files;
    private String configured = "";
    /** Null until the first need, and after a rescan that follows an absence. */
    private volatile @Nullable LibrarySearch search;

    /**
     * Describes a library, and loads nothing yet.
     *
     * @param product what a user would install, such as "NCCL 2.14 or later"
     * @param setting the full name of the setting that holds its path
     * @param required the functions without which it is of no use
     * @param files the names to try, in order
     */
    public VendorLibrary(String product, String setting, List<CFunction> required, String... files) {
        this.remedy = " Install " + product + ", or set " + setting + " to its path."
                + SearchOrder.prerequisite(List.of(files));
        this.required = required;
        this.files = List.of(files);
    }

    /** Follows the {@code library} setting from now on. What was made with the previous library stays with it. */
    public synchronized void configure(Settings settings) {
        configured = settings.path("library").map(Path::toString).orElse("");
        search = null;
    }

    /** Why the library cannot serve, with the remedy. */
    public Optional<String> whyUnavailable() {
        return whyUnavailable(search());
    }

    /** The library; throws {@link UnavailableException} if it cannot serve. */
    public NativeLibrary get() {
        LibrarySearch current = search();
        whyUnavailable(current).ifPresent(reason -> {
            throw new UnavailableException(reason);
        });
        return current.find().orElseThrow();
    }

    /** Forgets that the library was missing. */
    public synchronized void rescan() {
        LibrarySearch current = search;
        if (current != null && current.find().isEmpty()) {
            search = null;
        }
    }

    private LibrarySearch search() {
        LibrarySearch current = search;
        if (current == null) {
            synchronized (this) {
                current = search;
                if (current == null) {
                    current = SearchOrder.search(configured, files);
                    search = current;
                }
            }
        }
        return current;
    }

    private Optional<String> whyUnavailable(LibrarySearch current) {
        NativeLibrary library = current.find().orElse(null);
        Optional<String> reason =
                library == null ? Optional.of(current.reason()) : library.missing(required.toArray(new CFunction[0]));
        return reason.map(why -> why + remedy);
    }
}
