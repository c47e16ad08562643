package dev.hotbay.device.internal;

import dev.hotbay.core.Completion;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.internal.graph.RecordedGraph;
import dev.hotbay.device.internal.scope.ResourceRecord;
import java.lang.ref.Reference;

/** A graph as its scope sees it. Dropping it resets the graph. */
final class GraphHandle implements Graph {
    private final DeviceView view;
    private final RecordedGraph graph;
    private final ResourceRecord record;

    GraphHandle(DeviceView view, RecordedGraph graph) {
        this.view = view;
        this.graph = graph;
        record = view.track(this, "graph", graph.bytes(), graph::reset);
    }

    @Override
    public Completion replay(DeviceStream stream) {
        try {
            return graph.replay(StreamHandle.of(stream, view.core()).queue());
        } finally {
            Reference.reachabilityFence(this);
            Reference.reachabilityFence(stream);
        }
    }

    @Override
    public boolean isValid() {
        return graph.isValid();
    }

    @Override
    public void reset() {
        record.close();
    }
}
