package dev.hotbay.python.internal.runtime;

import dev.hotbay.core.UnavailableException;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Looks for Python on first need, and remembers the answer until a rescan. */
public final class InstallationFinder implements Supplier<Installation> {
    private final String command;
    private @Nullable Installation found;
    private @Nullable String absence;

    public InstallationFinder(String configured) {
        String chosen =
                configured.isBlank() ? Objects.requireNonNullElse(System.getenv("HOTBAY_PYTHON"), "") : configured;
        command = chosen.isBlank() ? "python3" : chosen;
    }

    /** Throws {@link UnavailableException} with the reason if there is none. */
    @Override
    public synchronized Installation get() {
        if (found != null) {
            return found;
        }
        if (absence != null) {
            throw new UnavailableException(absence);
        }
        try {
            found = Installation.probe(command);
            return found;
        } catch (UnavailableException e) {
            absence = e.getMessage();
            throw e;
        }
    }

    public synchronized void forget() {
        found = null;
        absence = null;
    }
}
