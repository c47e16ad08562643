package dev.hotbay.device.internal.stream;

import java.time.Duration;

/** Times how long a stream has shown that something is wrong. Only the thread that polls uses it. */
final class Stall {
    private boolean going;
    private long since;

    /** Notes that it is still so, and says whether it has been for longer than the limit. */
    boolean hasLasted(Duration limit) {
        if (!going) {
            going = true;
            since = System.nanoTime();
        }
        return System.nanoTime() - since > limit.toNanos();
    }

    boolean isGoing() {
        return going;
    }

    void end() {
        going = false;
    }
}
