package dev.hotbay.ffm;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Looks for a library on first need, and remembers why it is absent until {@link #rescan}. Thread-safe. */
public final class LibrarySearch {
    private final String configured;
    private final List<String> names;
    private final boolean global;

    private volatile @Nullable NativeLibrary library;
    private @Nullable String reason;

    /**
     * Describes a search, and loads nothing yet.
     *
     * @param configured the {@code library} setting: a file, a folder that holds one of the names, or blank for the
     *     system's search path. A path that fails is an absence, never a reason to look elsewhere.
     * @param names file names or paths to try in order, such as {@code libcuda.so.1}
     */
    public LibrarySearch(String configured, String... names) {
        this(configured.strip(), List.of(names), false);
    }

    private LibrarySearch(String configured, List<String> names, boolean global) {
        this.configured = configured;
        this.names = names;
        this.global = global;
    }

    /** {@return the same search, loading as {@link NativeLibrary#openGlobal} does} */
    public LibrarySearch global() {
        return new LibrarySearch(configured, names, true);
    }

    /** {@return the library, or nothing if it is absent; this never throws} */
    public Optional<NativeLibrary> find() {
        if (library == null) {
            search();
        }
        return Optional.ofNullable(library);
    }

    /** {@return why the library is absent, in whole sentences, or an empty string if it is there} */
    public synchronized String reason() {
        search();
        return reason == null ? "" : reason;
    }

    /** Forgets an absence, so that the next need looks again. A library that was found stays. */
    public synchronized void rescan() {
        reason = null;
    }

    private synchronized void search() {
        if (library != null || reason != null) {
            return;
        }
        reason = NativeAccess.denial().orElse(null);
        if (reason != null) {
            return;
        }
        List<String> failures = new ArrayList<>();
        for (String file : candidates()) {
            try {
                library = global ? NativeLibrary.openGlobal(file) : NativeLibrary.open(file);
                return;
            } catch (NativeLinkException | IllegalArgumentException failure) {
                failures.add(String.valueOf(failure.getMessage()));
            }
        }
        reason = explain(failures);
    }

    private List<String> candidates() {
        if (configured.isEmpty()) {
            return names;
        }
        if (!new File(configured).isDirectory()) {
            return List.of(configured);
        }
        return names.stream()
                .map(name -> new File(configured, new File(name).getName()).getPath())
                .distinct()
                .toList();
    }

    /** A library that is there but broken matters more than the names under which there is none. */
    private String explain(List<String> failures) {
        List<String> tried = candidates();
        for (int i = 0; i < failures.size(); i++) {
            String failure = failures.get(i);
            if (!failure.startsWith(tried.get(i) + ": cannot open shared object file: No such file")) {
                return tried.get(i) + " cannot be loaded (" + failure + ").";
            }
        }
        return configured.isEmpty()
                ? String.join(
                                " or ",
                                tried.stream()
                                        .filter(name -> !name.contains("/"))
                                        .toList()) + " was not found on the library search path."
                : String.join(" or ", tried) + " was not found.";
    }
}
