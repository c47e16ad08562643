package dev.hotbay.collective.internal;

import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.shared.recording.LazyEvent;
import java.util.List;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import org.jspecify.annotations.Nullable;

/** One call. For a queued one, the duration is that of queueing it. */
@Name("dev.hotbay.Collective")
@Label("Collective")
@Description("A collective operation, send or receive")
@Category("Hotbay")
@StackTrace(false)
final class CollectiveEvent extends LazyEvent {
    @Label("Operation")
    String operation = "";

    @Label("Transport")
    String transport = "";

    @Label("Device")
    String device = "";

    @Label("Rank")
    int rank;

    @Label("Ranks")
    int size;

    @Label("Bytes for each rank")
    @DataAmount
    long bytes;

    @Label("Queued on a stream")
    boolean queued;

    /** Null unless a recording wants it, so that a call allocates nothing for it. */
    static @Nullable CollectiveEvent start() {
        if (!FlightRecorder.isInitialized()) {
            return null;
        }
        CollectiveEvent event = new CollectiveEvent();
        event.begin();
        return event.isEnabled() ? event : null;
    }

    void finish(Communicator communicator, List<? extends Call> calls, boolean onStream) {
        operation = calls.size() == 1 ? calls.getFirst().operation().toString() : "group";
        transport = communicator.route().transport();
        device = communicator.device().id();
        rank = communicator.rank();
        size = communicator.size();
        bytes = calls.stream().mapToLong(Call::byteSize).sum();
        queued = onStream;
        commit();
    }
}
