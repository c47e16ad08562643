package dev.hotbay.device.internal.cache;

import org.jspecify.annotations.Nullable;

/** The segments that no block is in use in, stalest first. Its pool guards it. */
final class IdleSegments {
    private @Nullable Segment stalest;
    private @Nullable Segment freshest;
    private long bytes;

    @Nullable
    Segment stalest() {
        return stalest;
    }

    long bytes() {
        return bytes;
    }

    /** A condemned segment goes to the front, as it is the first to go. */
    void add(Segment segment) {
        segment.staler = segment.condemned ? null : freshest;
        segment.fresher = segment.condemned ? stalest : null;
        if (segment.staler != null) {
            segment.staler.fresher = segment;
        } else {
            stalest = segment;
        }
        if (segment.fresher != null) {
            segment.fresher.staler = segment;
        } else {
            freshest = segment;
        }
        bytes += segment.size;
    }

    void remove(Segment segment) {
        if (segment.staler != null) {
            segment.staler.fresher = segment.fresher;
        } else {
            stalest = segment.fresher;
        }
        if (segment.fresher != null) {
            segment.fresher.staler = segment.staler;
        } else {
            freshest = segment.staler;
        }
        segment.staler = null;
        segment.fresher = null;
        bytes -= segment.size;
    }
}
