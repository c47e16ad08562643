package dev.hotbay.device.internal;

import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

@Name("dev.hotbay.Copy")
@Label("Copy")
@Category("Hotbay")
@Description("A blocking copy, or the queuing of one on a stream")
@StackTrace(false)
final class CopyEvent extends Event {
    @Label("Source")
    String source = "";

    @Label("Target")
    String target = "";

    @Label("Size")
    @DataAmount
    long bytes;

    @Label("Queued")
    boolean queued;

    void report(MemoryHandle from, MemoryHandle to, boolean onStream) {
        if (shouldCommit()) {
            source = from.allocation.device.id + " " + from.kind();
            target = to.allocation.device.id + " " + to.kind();
            bytes = from.byteSize;
            queued = onStream;
            commit();
        }
    }
}
