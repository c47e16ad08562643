package dev.hotbay.model.internal.serving;

import dev.hotbay.model.internal.engine.StartedEngine;
import dev.hotbay.shared.recording.LazyEvent;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Label;
import jdk.jfr.Name;

@Name("dev.hotbay.ModelLoad")
@Label("Model Load")
@Category("Hotbay")
final class LoadEvent extends LazyEvent {
    @Label("Model")
    String model = "";

    @Label("Engine")
    String engine = "";

    @Label("Reason")
    String reason = "";

    @Label("Bytes")
    @DataAmount
    long bytes;

    void report(String name, StartedEngine on, String why, long allocated) {
        if (shouldCommit()) {
            model = name;
            engine = on.label();
            reason = why;
            bytes = allocated;
            commit();
        }
    }
}
