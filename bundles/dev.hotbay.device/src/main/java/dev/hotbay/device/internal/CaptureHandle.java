package dev.hotbay.device.internal;

import dev.hotbay.device.Capture;
import dev.hotbay.device.Graph;
import dev.hotbay.device.internal.graph.CaptureSession;
import dev.hotbay.device.internal.scope.ResourceRecord;
import java.lang.ref.Reference;

/** A capture as its scope sees it. Dropping it abandons the capture. */
final class CaptureHandle implements Capture {
    private final DeviceView view;

    /** Kept reachable, since a dropped stream is closed. */
    private final StreamHandle stream;

    private final CaptureSession session;
    private final ResourceRecord record;

    CaptureHandle(DeviceView view, StreamHandle stream, CaptureSession session) {
        this.view = view;
        this.stream = stream;
        this.session = session;
        record = view.track(this, "capture", 0, session::abandon);
    }

    @Override
    public Graph end() {
        try {
            return new GraphHandle(view, session.end());
        } finally {
            close();
            Reference.reachabilityFence(stream);
        }
    }

    @Override
    public void close() {
        record.close();
    }
}
