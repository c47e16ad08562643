package dev.hotbay.conformance.internal;

/**
 * One behaviour that every driver must show.
 *
 * @param name {@code topic.what-holds}
 * @param needsIdleDevices whether it is skipped while anything else uses any device
 * @param body passes by returning, and fails by throwing
 */
record Check(String name, boolean needsIdleDevices, Body body) {
    /** A check that neither disturbs a running application nor is disturbed by one. */
    static Check of(String name, Body body) {
        return new Check(name, false, body);
    }

    /** A check that changes a setting, or depends on figures and caches that all users of the device share. */
    static Check alone(String name, Body body) {
        return new Check(name, true, body);
    }

    @FunctionalInterface
    interface Body {
        void run(Trial trial) throws Exception;
    }
}
