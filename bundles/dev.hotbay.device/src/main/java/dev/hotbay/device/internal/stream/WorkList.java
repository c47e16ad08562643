package dev.hotbay.device.internal.stream;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Work in order, linked through itself, so that queuing needs no heap and cannot fail half-way. Its queue guards it. */
final class WorkList {
    private @Nullable Work first;
    private @Nullable Work last;
    private int size;

    @Nullable
    Work first() {
        return first;
    }

    @Nullable
    Work last() {
        return last;
    }

    int size() {
        return size;
    }

    boolean isEmpty() {
        return size == 0;
    }

    void add(Work work) {
        work.previous = last;
        if (last != null) {
            last.next = work;
        } else {
            first = work;
        }
        last = work;
        size++;
    }

    void remove(Work work) {
        if (work.previous != null) {
            work.previous.next = work.next;
        } else {
            first = work.next;
        }
        if (work.next != null) {
            work.next.previous = work.previous;
        } else {
            last = work.previous;
        }
        work.previous = null;
        work.next = null;
        size--;
    }

    /** Adds its work to a list, newest first, until that has so many. */
    void collectNewest(List<Work> into, int limit) {
        for (Work work = last; work != null && into.size() < limit; work = work.previous) {
            into.add(work);
        }
    }
}
