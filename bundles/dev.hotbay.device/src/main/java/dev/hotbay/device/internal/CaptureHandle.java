package dev.hotbay.device.internal;

import dev.hotbay.device.Capture;
import dev.hotbay.device.Graph;
import java.lang.ref.Reference;

/** A capture. */
final class CaptureHandle implements Capture {
    private final DeviceView view;
    /** Kept reachable, since a dropped stream is closed. */
    private final StreamHandle stream;

    private final Recording recording;
    private final Tracked tracked;

    CaptureHandle(DeviceView view, StreamHandle stream, Recording recording) {
        this.view = view;
        this.stream = stream;
        this.recording = recording;
        tracked = view.track(this, recording, "capture");
    }

    @Override
    public Graph end() {
        try {
            return new GraphHandle(view, recording.end());
        } finally {
            close();
            Reference.reachabilityFence(stream);
        }
    }

    @Override
    public void close() {
        view.untrack(tracked);
    }
}
