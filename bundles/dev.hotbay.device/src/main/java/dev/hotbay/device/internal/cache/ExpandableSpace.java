package dev.hotbay.device.internal.cache;

import dev.hotbay.device.spi.Owned;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/**
 * Carves blocks from reserved address space, so that neighbours share pages and freed ranges merge. A page is committed
 * while any block touches it, and a reservation lives while it has a block.
 */
public final class ExpandableSpace {
    private static final long LEAST_RESERVATION = 1L << 30;

    private final long pageSize;
    private final LongFunction<Owned> reserve;
    private final LongFunction<Owned> commit;
    private final Consumer<Runnable> releaseLater;
    private final List<Reservation> reservations = new ArrayList<>();

    /**
     * Reserves nothing yet.
     *
     * @param reserve reserves so many bytes
     * @param commit commits the page at an address
     */
    public ExpandableSpace(
            long pageSize, LongFunction<Owned> reserve, LongFunction<Owned> commit, Consumer<Runnable> releaseLater) {
        this.pageSize = pageSize;
        this.reserve = reserve;
        this.commit = commit;
        this.releaseLater = releaseLater;
    }

    public synchronized Owned allocate(long size) {
        for (Reservation reservation : reservations) {
            for (Map.Entry<Long, Long> gap : reservation.gaps.entrySet()) {
                if (gap.getValue() >= size) {
                    return reservation.carve(gap.getKey(), size);
                }
            }
        }
        long bytes = Math.ceilDiv(Math.max(size, LEAST_RESERVATION), pageSize) * pageSize;
        Reservation fresh = new Reservation(reserve.apply(bytes), bytes);
        reservations.add(fresh);
        return fresh.carve(0, size);
    }

    private final class Reservation {
        private final Owned space;
        private final long bytes;
        /** Offset to length. */
        private final TreeMap<Long, Long> gaps = new TreeMap<>();

        private final Map<Long, Page> pages = new HashMap<>();

        Reservation(Owned space, long bytes) {
            this.space = space;
            this.bytes = bytes;
            gaps.put(0L, bytes);
        }

        Owned carve(long offset, long size) {
            Long gap = gaps.remove(offset);
            if (gap != null && gap > size) {
                gaps.put(offset + size, gap - size);
            }
            List<Page> touched = new ArrayList<>();
            Owned block = new Owned(space.handle() + offset, () -> free(offset, size, touched));
            try {
                for (long at = offset & -pageSize; at < offset + size; at += pageSize) {
                    Page page =
                            pages.computeIfAbsent(at, start -> new Page(start, commit.apply(space.handle() + start)));
                    page.blocks++;
                    touched.add(page);
                }
            } catch (RuntimeException e) {
                releaseLater.accept(block.release());
                throw e;
            }
            return block;
        }

        private void free(long offset, long size, List<Page> touched) {
            synchronized (ExpandableSpace.this) {
                for (Page page : touched) {
                    if (--page.blocks == 0) {
                        pages.remove(page.offset);
                        page.memory.release().run();
                    }
                }
                Long after = gaps.remove(offset + size);
                long end = offset + size + (after == null ? 0 : after);
                Map.Entry<Long, Long> before = gaps.lowerEntry(offset);
                long start = before != null && before.getKey() + before.getValue() == offset ? before.getKey() : offset;
                gaps.put(start, end - start);
                if (end - start == bytes) {
                    reservations.remove(this);
                    space.release().run();
                }
            }
        }
    }

    private static final class Page {
        final long offset;
        final Owned memory;
        int blocks;

        Page(long offset, Owned memory) {
            this.offset = offset;
            this.memory = memory;
        }
    }
}
