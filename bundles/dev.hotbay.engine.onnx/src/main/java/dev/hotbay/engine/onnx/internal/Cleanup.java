package dev.hotbay.engine.onnx.internal;

import dev.hotbay.engine.onnx.internal.capi.Api;
import dev.hotbay.engine.onnx.internal.capi.Slot;
import java.util.ArrayDeque;
import java.util.Deque;

/** What an owner of several native objects has to release, latest first. One thread uses it at a time. */
final class Cleanup implements AutoCloseable {
    private final Api api;
    private final Deque<Runnable> steps = new ArrayDeque<>();

    Cleanup(Api api) {
        this.api = api;
    }

    void add(Runnable step) {
        steps.push(step);
    }

    /** Takes an object of the library, and returns it. */
    long own(Slot release, long object) {
        add(() -> api.release(release, object));
        return object;
    }

    @Override
    public void close() {
        while (!steps.isEmpty()) {
            steps.pop().run();
        }
    }
}
