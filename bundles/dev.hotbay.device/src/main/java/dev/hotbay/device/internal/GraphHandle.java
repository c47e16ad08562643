package dev.hotbay.device.internal;

import dev.hotbay.core.Completion;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import java.lang.ref.Reference;

/** A graph. */
final class GraphHandle implements Graph {
    private final DeviceView view;
    private final GraphCore graph;
    private final Tracked tracked;

    GraphHandle(DeviceView view, GraphCore graph) {
        this.view = view;
        this.graph = graph;
        tracked = view.track(this, graph::reset, "graph", graph.bytes());
    }

    @Override
    public Completion replay(DeviceStream stream) {
        try {
            return graph.replay(StreamHandle.of(stream, graph.device));
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    public boolean isValid() {
        return graph.isValid();
    }

    @Override
    public void reset() {
        view.untrack(tracked);
    }
}
