package dev.hotbay.dlpack;

import dev.hotbay.dlpack.internal.process.ExitOrder;
import dev.hotbay.dlpack.internal.process.JdkHandles;
import dev.hotbay.dlpack.internal.process.NativeDestructors;
import dev.hotbay.dlpack.internal.process.ProcessWide;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;

/**
 * A struct that Hotbay has exported, until its deleter is called.
 *
 * <p>Every export of the process has the same deleter: one permanent stub that takes the export out of a map. The
 * stub knows an export only as an {@link IntConsumer}, so it outlives this bundle without holding its class loader.
 */
final class ExportedStruct implements IntConsumer {
    // These numbers, and the shape of the shared state, are a contract between all revisions of this bundle.
    private static final int DELETE = 0;
    private static final int DISARM = 1;
    private static final Map.Entry<Long, Map<Long, IntConsumer>> SHARED =
            ProcessWide.get("dlpack.exports", ExportedStruct::createDeleter);

    /** The address of the stub. */
    static final long DELETER = SHARED.getKey();

    private static final Map<Long, IntConsumer> LIVE = SHARED.getValue();

    static {
        // A deleter may come when this bundle's loader can load no more, so what it needs is loaded now.
        NativeDestructors.noteUpcall();
        NativeCalls.free(0);
    }

    private final long struct;
    private final Abi abi;
    private final Runnable release;
    private boolean freed;

    private ExportedStruct(long struct, Abi abi, Runnable release) {
        this.struct = struct;
        this.abi = abi;
        this.release = release;
    }

    /** Returns the address of a new struct. */
    static long create(TensorDescriptor descriptor, Abi abi, Runnable release) {
        long struct = NativeCalls.malloc(Structs.byteSize(descriptor.layout()));
        Structs.write(struct, abi, descriptor, DELETER);
        ExportedStruct export = new ExportedStruct(struct, abi, release);
        LIVE.put(struct, export);
        if (ExitOrder.hasReachedLastStep()) {
            export.accept(DISARM);
        }
        return struct;
    }

    /** Does what the deleter does, without going through native code. */
    static void delete(long struct) {
        IntConsumer export = LIVE.remove(struct);
        if (export != null) {
            export.accept(DELETE);
        }
    }

    static long liveCount() {
        return LIVE.size();
    }

    @Override
    public void accept(int action) {
        synchronized (this) {
            if (action == DISARM) {
                if (!freed) {
                    Structs.setDeleter(struct, abi, 0);
                }
                return;
            }
            freed = true;
        }
        NativeCalls.free(struct);
        NativeDestructors.noteUpcall();
        release.run();
    }

    private static Map.Entry<Long, Map<Long, IntConsumer>> createDeleter() {
        Map<Long, IntConsumer> live = new ConcurrentHashMap<>();
        MethodHandle accept = JdkHandles.method(IntConsumer.class, "accept", void.class, int.class);

        // A destructor that runs after the JVM has stopped must find no stub to call.
        MethodHandle disarm =
                MethodHandles.dropArguments(MethodHandles.insertArguments(accept, 1, DISARM), 0, Object.class);
        MethodHandle forEach = JdkHandles.method(Map.class, "forEach", void.class, BiConsumer.class);
        ExitOrder.last(MethodHandles.insertArguments(forEach, 0, live, JdkHandles.proxy(BiConsumer.class, disarm)));

        // struct -> { var export = live.remove(struct); if (export != null) export.accept(DELETE); }
        MethodHandle delete = MethodHandles.insertArguments(accept, 1, DELETE)
                .asType(MethodType.methodType(void.class, Object.class));
        MethodHandle deleteIfLive = MethodHandles.guardWithTest(
                JdkHandles.function(Objects.class, "nonNull", boolean.class, Object.class),
                delete,
                MethodHandles.empty(delete.type()));
        MethodHandle remove = JdkHandles.method(Map.class, "remove", Object.class, Object.class)
                .bindTo(live)
                .asType(MethodType.methodType(Object.class, long.class));
        MethodHandle deleter = JdkHandles.reportingFailures(MethodHandles.filterReturnValue(remove, deleteIfLive));
        long stub = Linker.nativeLinker()
                .upcallStub(deleter, FunctionDescriptor.ofVoid(ValueLayout.JAVA_LONG), Arena.global())
                .address();
        return Map.entry(stub, live);
    }
}
