package dev.hotbay.dlpack.internal.process;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.function.Supplier;

/**
 * Values that exist once in the process, whichever class loader asks.
 *
 * <p>The system properties are the only place that all loaders can reach, but code that lists or stores them breaks
 * on a value that is not a string. So a property holds the address of a stub, which puts the map of values there for
 * the moment that it takes to fetch it.
 */
public final class ProcessWide {
    /** Literals are interned, so every copy of this class locks the same object. */
    private static final Object LOCK = "dev.hotbay.process.lock";

    private static final String HANDOVER = "dev.hotbay.process.handover";
    private static final Map<String, Object> VALUES = find();

    private ProcessWide() {}

    /** Returns the value of that name, making it on first use. It must be built from JDK types alone. */
    @SuppressWarnings("unchecked")
    public static <T> T get(String name, Supplier<T> factory) {
        synchronized (LOCK) {
            Object value = VALUES.get(name);
            if (value == null) {
                value = factory.get();
                VALUES.put(name, value);
            }
            return (T) value;
        }
    }

    @SuppressWarnings("unchecked")
    private static Map<String, Object> find() {
        // A child JVM that is given its parent's properties must not call its parent's address.
        ProcessHandle process = ProcessHandle.current();
        String property = "dev.hotbay.process." + process.pid() + "."
                + process.info().startInstant().orElse(Instant.EPOCH).toEpochMilli();
        synchronized (LOCK) {
            String stub = System.getProperty(property);
            if (stub == null) {
                Map<String, Object> values = new HashMap<>();
                System.setProperty(property, Long.toString(handoverStub(values)));
                return values;
            }
            try {
                Linker.nativeLinker()
                        .downcallHandle(MemorySegment.ofAddress(Long.parseLong(stub)), FunctionDescriptor.ofVoid())
                        .invokeExact();
            } catch (Throwable e) {
                throw new LinkageError("The system property " + property + " has been changed", e);
            }
            return (Map<String, Object>)
                    Objects.requireNonNull(System.getProperties().remove(HANDOVER));
        }
    }

    private static long handoverStub(Map<String, Object> values) {
        MethodHandle put = JdkHandles.method(Properties.class, "put", Object.class, Object.class, Object.class);
        MethodHandle handOver = MethodHandles.filterReturnValue(
                JdkHandles.function(System.class, "getProperties", Properties.class),
                MethodHandles.insertArguments(put, 1, HANDOVER, values));
        return Linker.nativeLinker()
                .upcallStub(MethodHandles.dropReturn(handOver), FunctionDescriptor.ofVoid(), Arena.global())
                .address();
    }
}
