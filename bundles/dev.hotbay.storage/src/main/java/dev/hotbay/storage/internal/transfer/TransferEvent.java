package dev.hotbay.storage.internal.transfer;

import dev.hotbay.shared.recording.LazyEvent;
import dev.hotbay.storage.internal.posix.Direction;
import java.nio.file.Path;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import org.jspecify.annotations.Nullable;

/** The flight recorder's record of one transfer. */
@Name("dev.hotbay.FileTransfer")
@Label("File Transfer")
@Description("A read or write between a file and memory, from its submission to its end")
@Category("Hotbay")
@StackTrace(false)
public final class TransferEvent extends LazyEvent {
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

    public void report(Path of, Direction way, String deviceId, TransferProgress progress, @Nullable Throwable thrown) {
        if (shouldCommit()) {
            file = of.toString();
            direction = way.toString();
            device = deviceId;
            bytes = progress.bytesDone();
            path = progress.route().kind().toString();
            reason = progress.route().reason();
            failure = thrown == null ? "" : thrown.toString();
            commit();
        }
    }
}
