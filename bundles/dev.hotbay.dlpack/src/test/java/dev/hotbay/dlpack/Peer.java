package dev.hotbay.dlpack;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.atomic.AtomicInteger;

/** A struct as a native peer sees it, laid out from the header's declarations rather than from the product's offsets. */
record Peer(MemorySegment struct, Abi abi) {
    static final AtomicInteger DELETIONS = new AtomicInteger();

    private static final Linker LINKER = Linker.nativeLinker();
    private static final FunctionDescriptor DELETER = FunctionDescriptor.ofVoid(JAVA_LONG);
    private static final MethodHandle CALL = LINKER.downcallHandle(DELETER);
    private static final long COUNTING_DELETER = countingDeleter();
    private static final StructLayout TENSOR = MemoryLayout.structLayout(
                    JAVA_LONG.withName("data"),
                    JAVA_INT.withName("device_type"),
                    JAVA_INT.withName("device_id"),
                    JAVA_INT.withName("ndim"),
                    JAVA_BYTE.withName("code"),
                    JAVA_BYTE.withName("bits"),
                    JAVA_SHORT.withName("lanes"),
                    JAVA_LONG.withName("shape"),
                    JAVA_LONG.withName("strides"),
                    JAVA_LONG.withName("byte_offset"))
            .withName("dl_tensor");
    private static final StructLayout LEGACY =
            MemoryLayout.structLayout(TENSOR, ADDRESS.withName("manager_ctx"), JAVA_LONG.withName("deleter"));
    private static final StructLayout VERSIONED = MemoryLayout.structLayout(
            JAVA_INT.withName("major"),
            JAVA_INT.withName("minor"),
            ADDRESS.withName("manager_ctx"),
            JAVA_LONG.withName("deleter"),
            JAVA_LONG.withName("flags"),
            TENSOR);

    /** A float32 tensor on the CPU, with null strides. */
    static Peer produce(Arena arena, Abi abi, long... shape) {
        Peer peer = new Peer(arena.allocate(layout(abi)), abi)
                .set("data", 0x10000)
                .set("device_type", 1)
                .set("code", 2)
                .set("bits", 32)
                .set("lanes", 1)
                .set("ndim", shape.length)
                .set(
                        "shape",
                        shape.length == 0
                                ? 0
                                : arena.allocateFrom(JAVA_LONG, shape).address())
                .set("deleter", COUNTING_DELETER);
        return abi == Abi.VERSIONED ? peer.set("major", 1) : peer;
    }

    static Peer consume(long address, Abi abi) {
        return new Peer(MemorySegment.ofAddress(address).reinterpret(layout(abi).byteSize()), abi);
    }

    ManagedTensor adopt() {
        return ManagedTensor.adoptUnchecked(struct.address(), abi);
    }

    Peer set(String name, long value) {
        MemorySegment field = field(name);
        field.copyFrom(MemorySegment.ofArray(new long[] {value}).asSlice(0, field.byteSize()));
        return this;
    }

    long get(String name) {
        long[] value = {0};
        MemorySegment.ofArray(value).copyFrom(field(name));
        return value[0];
    }

    long[] array(String name) {
        return MemorySegment.ofAddress(get(name)).reinterpret(get("ndim") * 8).toArray(JAVA_LONG);
    }

    void callDeleter() throws Throwable {
        CALL.invokeExact(MemorySegment.ofAddress(get("deleter")), struct.address());
    }

    /** Starts a POSIX thread whose whole work is the deleter, and joins it. */
    void callDeleterOnNativeThread() throws Throwable {
        MethodHandle create = LINKER.downcallHandle(
                LINKER.defaultLookup().findOrThrow("pthread_create"),
                FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));
        MethodHandle join = LINKER.downcallHandle(
                LINKER.defaultLookup().findOrThrow("pthread_join"), FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment thread = arena.allocate(JAVA_LONG);
            create.invokeExact(thread, 0L, get("deleter"), struct);
            join.invokeExact(thread.get(JAVA_LONG, 0), 0L);
        }
    }

    private MemorySegment field(String name) {
        MemoryLayout.PathElement[] path = TENSOR.memberLayouts().stream()
                        .anyMatch(m -> m.name().orElseThrow().equals(name))
                ? new MemoryLayout.PathElement[] {groupElement("dl_tensor"), groupElement(name)}
                : new MemoryLayout.PathElement[] {groupElement(name)};
        return struct.asSlice(
                layout(abi).byteOffset(path), layout(abi).select(path).byteSize());
    }

    private static StructLayout layout(Abi abi) {
        return abi == Abi.VERSIONED ? VERSIONED : LEGACY;
    }

    private static long countingDeleter() {
        try {
            MethodHandle count = MethodHandles.publicLookup()
                    .findVirtual(AtomicInteger.class, "incrementAndGet", MethodType.methodType(int.class))
                    .bindTo(DELETIONS);
            count = MethodHandles.dropArguments(MethodHandles.dropReturn(count), 0, long.class);
            return LINKER.upcallStub(count, DELETER, Arena.global()).address();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }
}
