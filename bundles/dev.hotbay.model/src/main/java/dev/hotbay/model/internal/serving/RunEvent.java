package dev.hotbay.model.internal.serving;

import dev.hotbay.model.Model;
import dev.hotbay.shared.recording.LazyEvent;
import jdk.jfr.Category;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

@Name("dev.hotbay.ModelRun")
@Label("Model Run")
@Category("Hotbay")
@StackTrace(false)
final class RunEvent extends LazyEvent {
    @Label("Model")
    String model = "";

    @Label("Device")
    String device = "";

    @Label("Succeeded")
    boolean succeeded;

    void report(Model run, boolean well) {
        if (shouldCommit()) {
            model = run.name();
            device = run.device().id();
            succeeded = well;
            commit();
        }
    }
}
