package dev.hotbay.python.internal.exchange;

import static java.lang.foreign.ValueLayout.ADDRESS;

import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DlpackException;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.dlpack.internal.process.JdkHandles;
import dev.hotbay.dlpack.internal.process.ProcessWide;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.python.internal.capi.CApi;
import dev.hotbay.python.internal.capi.Py;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;

/** DLPack's capsules. The name says which struct is inside, and a consumer takes the struct by renaming the capsule. */
public final class Capsules {
    private static final Kind VERSIONED = Kind.of(Abi.VERSIONED, "dltensor_versioned", 16);
    private static final Kind LEGACY = Kind.of(Abi.LEGACY, "dltensor", 56);

    /** A capsule keeps the pointers to its name and its destructor, so they are permanent. */
    private record Kind(Abi abi, long name, long usedName, long destructor) {
        static Kind of(Abi abi, String name, long deleterOffset) {
            long[] addresses = ProcessWide.get("python.capsule." + name, () -> {
                long text = Py.permanent(name);
                return new long[] {text, Py.permanent("used_" + name), createDestructor(text, deleterOffset)};
            });
            return new Kind(abi, addresses[0], addresses[1], addresses[2]);
        }
    }

    private Capsules() {}

    /** The deleter of all Hotbay's exports, and the structs that have it. A forked child must not call it. */
    public static List<Object> liveExports() {
        if (ManagedTensor.liveExports() == 0) {
            return List.of(0L, List.of());
        }
        Map.Entry<Long, Map<Long, ?>> exports = ProcessWide.get("dlpack.exports", () -> {
            throw new IllegalStateException("The DLPack bundle has exports, and no list of them.");
        });
        return List.of(exports.getKey(), List.copyOf(exports.getValue().keySet()));
    }

    /** Takes the export over, also when it fails. */
    static long wrap(ManagedTensor export) {
        Kind kind = export.abi() == Abi.VERSIONED ? VERSIONED : LEGACY;
        long struct = export.detach();
        long capsule = CApi.CAPSULE_NEW.call(struct, kind.name(), kind.destructor());
        if (capsule == 0) {
            ManagedTensor.adoptUnchecked(struct, kind.abi()).close();
        }
        return Py.check(capsule);
    }

    static ManagedTensor consume(long capsule, Executor deleters) {
        Kind kind = VERSIONED;
        if (CApi.CAPSULE_IS_VALID.call(capsule, kind.name()) == 0) {
            kind = LEGACY;
            if (CApi.CAPSULE_IS_VALID.call(capsule, kind.name()) == 0) {
                throw new DlpackException(
                        Py.typeOf(capsule) == Py.CAPSULE_TYPE
                                ? "This capsule holds no DLPack tensor, or has been consumed. A capsule serves once."
                                : "__dlpack__ returned a " + Py.typeName(capsule) + " in place of a capsule.");
            }
        }
        long struct = CApi.CAPSULE_GET_POINTER.call(capsule, kind.name());
        CApi.CAPSULE_SET_NAME.call(capsule, kind.usedName());
        return ManagedTensor.adoptUnchecked(struct, kind.abi(), deleters);
    }

    /** {@code if (PyCapsule_IsValid(capsule, name)) { struct = PyCapsule_GetPointer(capsule, name); struct->deleter(struct); }} */
    private static long createDestructor(long name, long deleterOffset) {
        FunctionDescriptor takesPointer = FunctionDescriptor.ofVoid(ADDRESS);
        MethodHandle readPointer = ADDRESS.varHandle().toMethodHandle(VarHandle.AccessMode.GET);
        MethodHandle deleterOf = MethodHandles.filterArguments(
                readPointer.bindTo(NativeMemory.ALL.asSlice(deleterOffset)),
                0,
                JdkHandles.method(MemorySegment.class, "address", long.class));
        MethodHandle delete =
                MethodHandles.foldArguments(Linker.nativeLinker().downcallHandle(takesPointer), deleterOf);

        MemorySegment text = MemorySegment.ofAddress(name);
        MethodHandle isUnused = MethodHandles.explicitCastArguments(
                MethodHandles.insertArguments(CApi.CAPSULE_IS_VALID.handle(), 1, text),
                MethodType.methodType(boolean.class, MemorySegment.class));
        MethodHandle struct = MethodHandles.insertArguments(CApi.CAPSULE_GET_POINTER.handle(), 1, text);
        MethodHandle destructor = MethodHandles.guardWithTest(
                isUnused, MethodHandles.filterReturnValue(struct, delete), MethodHandles.empty(delete.type()));
        return Linker.nativeLinker()
                .upcallStub(JdkHandles.reportingFailures(destructor), takesPointer, Arena.global())
                .address();
    }
}
