package dev.hotbay.engine.onnx.internal.callback;

import dev.hotbay.model.spi.Allocator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The memory that the library holds, by its address. Each run adds and removes dozens of entries, for which a map would
 * box every key and have all threads update one size. A bucket has its newest entries first, so the weights of loaded
 * models do not slow a run. Thread-safe.
 */
final class Grants {
    private static final int BUCKET_BITS = 10;

    private final Bucket[] buckets =
            Stream.generate(Bucket::new).limit(1 << BUCKET_BITS).toArray(Bucket[]::new);

    /**
     * Records memory, and returns its address.
     *
     * @param payer null if nobody is charged
     */
    long add(long address, AutoCloseable memory, @Nullable Allocator payer, long bytes) {
        bucketOf(address).add(new Grant(address, memory, payer, bytes));
        return address;
    }

    @Nullable
    AutoCloseable get(long address) {
        return bucketOf(address).find(address, false);
    }

    @Nullable
    AutoCloseable remove(long address) {
        return bucketOf(address).find(address, true);
    }

    long bytesOf(Allocator payer) {
        return Stream.of(buckets).mapToLong(bucket -> bucket.bytesOf(payer)).sum();
    }

    /** Fibonacci hashing, as the low bits of an address are zero. */
    private Bucket bucketOf(long address) {
        return buckets[(int) ((address * 0x9E3779B97F4A7C15L) >>> (Long.SIZE - BUCKET_BITS))];
    }

    private static final class Bucket {
        private @Nullable Grant first;

        synchronized void add(Grant grant) {
            grant.next = first;
            first = grant;
        }

        synchronized @Nullable AutoCloseable find(long address, boolean remove) {
            Grant before = null;
            Grant grant = first;
            while (grant != null && grant.address != address) {
                before = grant;
                grant = grant.next;
            }
            if (grant == null) {
                return null;
            }
            if (remove && before == null) {
                first = grant.next;
            } else if (remove && before != null) {
                before.next = grant.next;
            }
            return grant.memory;
        }

        synchronized long bytesOf(Allocator payer) {
            long sum = 0;
            for (Grant grant = first; grant != null; grant = grant.next) {
                sum += payer.equals(grant.payer) ? grant.bytes : 0;
            }
            return sum;
        }
    }

    private static final class Grant {
        final long address;
        final AutoCloseable memory;
        final @Nullable Allocator payer;
        final long bytes;

        @Nullable
        Grant next;

        Grant(long address, AutoCloseable memory, @Nullable Allocator payer, long bytes) {
            this.address = address;
            this.memory = memory;
            this.payer = payer;
            this.bytes = bytes;
        }
    }
}
