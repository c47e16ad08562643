package dev.hotbay.storage.internal;

import dev.hotbay.shared.recording.LazyEvent;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

@Name("dev.hotbay.FileTransfer")
@Label("File Transfer")
@Description("A read or write between a file and memory, from its submission to its end")
@Category("Hotbay")
@StackTrace(false)
final class TransferEvent extends LazyEvent {
    @Label("File")
    String file = "";

    @Label("Direction")
    String direction = "";

    @Label("Device")
    String device = "";

    @Label("Bytes Done")
    @DataAmount
    long bytes;

    @Label("Path")
    String path = "";

    @Label("Reason")
    String reason = "";

    @Label("Failure")
    String failure = "";
}
