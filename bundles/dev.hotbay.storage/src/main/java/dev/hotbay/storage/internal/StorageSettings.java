package dev.hotbay.storage.internal;

import dev.hotbay.shared.settings.Settings;
import dev.hotbay.storage.internal.transfer.IoQueue;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;

/** The checked settings of this bundle. */
record StorageSettings(Direct direct, boolean bypassCache, IoQueue.Limits limits) {
    private static final int MIN_DEFAULT_THREADS = 4;
    private static final int MAX_DEFAULT_THREADS = 16;

    /** What to do about a vendor's direct path. */
    enum Direct {
        AUTO,
        REQUIRED,
        OFF
    }

    @ObjectClassDefinition(name = "Hotbay storage")
    @interface Config {
        @AttributeDefinition(
                description = "For accelerator memory: auto tries the vendor's direct path and else stages, required"
                        + " makes any fallback an error, off always stages")
        String direct() default "auto";

        @AttributeDefinition(description = "Read large ranges that are not in the page cache past it, with O_DIRECT")
        boolean bypass__cache() default true;

        @AttributeDefinition(description = "Threads that read and write; 0 is one for each processor, from 4 to 16")
        int threads() default 0;

        @AttributeDefinition(description = "Bytes that one thread moves at a time, and so its share of pinned memory")
        String chunk__bytes() default "4MiB";

        @AttributeDefinition(description = "Most transfers that are queued or running")
        int queue__depth() default 1024;

        @AttributeDefinition(description = "How long a submission waits for room in a full queue")
        String queue__timeout() default "60s";
    }

    static StorageSettings of(Settings settings) {
        int threads = settings.integer("threads", 0, IoQueue.MAX_THREADS);
        int processors = Runtime.getRuntime().availableProcessors();
        return new StorageSettings(
                settings.choice("direct", Direct.class),
                settings.flag("bypass_cache"),
                new IoQueue.Limits(
                        threads > 0 ? threads : Math.clamp(processors, MIN_DEFAULT_THREADS, MAX_DEFAULT_THREADS),
                        settings.bytes("chunk_bytes", 4096, 1L << 30),
                        settings.integer("queue_depth", 1, Integer.MAX_VALUE),
                        settings.duration("queue_timeout")));
    }
}
