package dev.hotbay.device.internal.transfer;

import dev.hotbay.device.internal.memory.MemoryHandle;
import dev.hotbay.shared.recording.LazyEvent;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

@Name("dev.hotbay.Copy")
@Label("Copy")
@Category("Hotbay")
@Description("A blocking copy, or the queuing of one on a stream")
@StackTrace(false)
final class CopyEvent extends LazyEvent {
    @Label("Source")
    String source = "";

    @Label("Target")
    String target = "";

    @Label("Size")
    @DataAmount
    long bytes;

    @Label("Queued")
    boolean queued;

    void report(MemoryHandle from, MemoryHandle to, long size, boolean onStream) {
        if (shouldCommit()) {
            source = from.allocation().context().id() + " " + from.kind();
            target = to.allocation().context().id() + " " + to.kind();
            bytes = size;
            queued = onStream;
            commit();
        }
    }
}
