package dev.hotbay.safetensors.internal;

import dev.hotbay.checkpoint.Weights;
import dev.hotbay.device.Device;
import dev.hotbay.shared.recording.LazyEvent;
import java.nio.file.Path;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Label;
import jdk.jfr.Name;

@Name("dev.hotbay.CheckpointLoad")
@Label("Checkpoint Load")
@Category("Hotbay")
final class CheckpointEvent extends LazyEvent {
    @Label("Checkpoint")
    String checkpoint = "";

    @Label("Device")
    String device = "";

    @Label("Tensors")
    int tensors;

    @Label("Bytes")
    @DataAmount
    long bytes;

    @Label("Path")
    String path = "";

    <W extends Weights> W loaded(Path from, Device onto, W weights) {
        if (shouldCommit()) {
            checkpoint = from.toString();
            device = onto.id();
            tensors = weights.contents().size();
            bytes = weights.byteSize();
            path = weights.route().kind().toString();
            commit();
        }
        return weights;
    }
}
