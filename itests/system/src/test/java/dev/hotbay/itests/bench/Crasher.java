package dev.hotbay.itests.bench;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Map;

/** A component that crashes the benchmarks' worker for allocation, as a faulty vendor library would. */
public final class Crasher {
    private Map<String, Object> launcher;

    void activate() {
        if (List.of((String[]) launcher.get("launcher.arguments")).contains("work=allocate")) {
            MemorySegment.ofAddress(8).reinterpret(1).set(ValueLayout.JAVA_BYTE, 0, (byte) 1);
        }
    }
}
