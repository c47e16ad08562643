package dev.hotbay.device.internal.stream;

import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.driver.RunningWork;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An application's code that a stream is running on the current thread, within any that is running it. */
public final class Callback implements RunningWork {
    private final @Nullable Callback outer = current();

    /** Null for a part of other work, such as one step of a replay. */
    private final @Nullable Work work;

    private final Holds holds;
    private @Nullable List<Lease> untilReturn;

    private Callback(@Nullable Work work, Holds holds) {
        this.work = work;
        this.holds = holds;
    }

    /** Runs code that may use the memory that it named, even if its owner has closed it since. */
    public static void run(Holds holds, Runnable code) {
        new Callback(null, holds).run(code);
    }

    /** Makes a task part of the callback that this thread is in, if it is in one. */
    public static Runnable propagate(Runnable task) {
        Callback callback = current();
        return callback == null
                ? task
                : () -> ScopedValue.where(CURRENT, callback).run(task);
    }

    static void run(Work work, Holds holds, Runnable code) {
        new Callback(work, holds).run(code);
    }

    /** The pieces of work that cannot end before this thread returns to them, innermost first. */
    static List<Work> enclosingWork() {
        List<Work> all = new ArrayList<>();
        for (Callback callback = current(); callback != null; callback = callback.outer) {
            if (callback.work != null) {
                all.add(callback.work);
            }
        }
        return all;
    }

    @Override
    public @Nullable Lease leaseOn(Object named) {
        Lease lease = holds.leaseOn(named);
        return lease != null || outer == null ? lease : outer.leaseOn(named);
    }

    @Override
    public synchronized void closeOnReturn(Lease lease) {
        if (untilReturn == null) {
            untilReturn = new ArrayList<>();
        }
        untilReturn.add(lease);
    }

    private static @Nullable Callback current() {
        return (Callback) RunningWork.current();
    }

    private void run(Runnable code) {
        try {
            ScopedValue.where(CURRENT, this).run(code);
        } finally {
            takeLeases().forEach(Lease::close);
        }
    }

    private synchronized List<Lease> takeLeases() {
        return untilReturn == null ? List.of() : List.copyOf(untilReturn);
    }
}
