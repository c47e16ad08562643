package dev.hotbay.python.internal.module;

import static dev.hotbay.python.internal.capi.Py.HEADER_BYTES;
import static dev.hotbay.python.internal.capi.Py.permanent;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.dlpack.internal.process.JdkHandles;
import dev.hotbay.dlpack.internal.process.ProcessWide;
import dev.hotbay.python.internal.capi.CApi;
import dev.hotbay.python.internal.capi.Py;
import dev.hotbay.python.internal.capi.Refs;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;

/**
 * The C-level part of the {@code hotbay} module. Python keeps pointers to its stubs and method tables for good, so they
 * are made once in the process, and lead to a call site that each session points at itself.
 *
 * <p>The entry numbers are therefore a contract between all revisions of this bundle. New functions go through
 * {@link #JAVA}.
 */
public final class NativeModule {
    static final int DEALLOCATE = 0;
    static final int CLOSE = 1;
    static final int DLPACK = 2;
    static final int DLPACK_DEVICE = 3;
    static final int FROM_DLPACK = 4;
    static final int JAVA = 5;

    /** The entry number, then the C function's arguments, of which those that it does not have are rubbish. */
    static final MethodType DISPATCH =
            MethodType.methodType(long.class, int.class, long.class, long.class, long.class, long.class);

    private static final int METH_VARARGS = 1;
    private static final int METH_KEYWORDS = 2;
    private static final int METH_NOARGS = 4;
    private static final int METH_O = 8;
    private static final int METH_FASTCALL = 0x80;
    private static final int TP_DEALLOC = 52;
    private static final int TP_DOC = 56;
    private static final int TP_METHODS = 64;
    private static final int TP_MEMBERS = 72;
    private static final int T_PYSSIZET = 19;
    private static final int READONLY = 1;
    private static final int TPFLAGS_DISALLOW_INSTANTIATION = 1 << 7;

    private static final MutableCallSite SITE = ProcessWide.get("python.site", () -> new MutableCallSite(DISPATCH));

    static final long ERROR = ProcessWide.get("python.Error", NativeModule::createError);
    static final long TENSOR_TYPE = ProcessWide.get("python.Tensor", NativeModule::createTensorType);

    private static final long FUNCTIONS = ProcessWide.get("python.functions", NativeModule::createFunctions);
    private static final MethodHandle STOPPED = ProcessWide.get("python.stopped", NativeModule::createStopped);

    private NativeModule() {}

    /** Sends every call to a session, and brings the module's Python code up to date. */
    public static void attach(MethodHandle dispatch) {
        SITE.setTarget(dispatch);
        MutableCallSite.syncAll(new MutableCallSite[] {SITE});
        try (Refs refs = new Refs()) {
            long module = refs.own(Py.module("hotbay"));
            Py.setGlobal(module, "Error", ERROR);
            Py.setGlobal(module, "Tensor", TENSOR_TYPE);
            Py.checkStatus(CApi.MODULE_ADD_FUNCTIONS.call(module, FUNCTIONS));
            refs.own(Py.load("hotbay"));
        }
    }

    /** Lets go of the session. Needs no lock. */
    public static void detach() {
        SITE.setTarget(STOPPED);
        MutableCallSite.syncAll(new MutableCallSite[] {SITE});
    }

    private static long createError() {
        return Py.check(CApi.ERR_NEW_EXCEPTION.call(permanent("hotbay.Error"), 0, 0));
    }

    private static long createFunctions() {
        return methodTable(
                new Method(
                        "from_dlpack",
                        FROM_DLPACK,
                        METH_O,
                        "Views any DLPack or CUDA Array Interface producer's memory."),
                new Method("_java", JAVA, METH_VARARGS, "Calls the bundle."));
    }

    private static long createTensorType() {
        long methods = methodTable(
                new Method("close", CLOSE, METH_NOARGS, "Lets go of the memory. What was exported stays valid."),
                new Method("__dlpack__", DLPACK, METH_FASTCALL | METH_KEYWORDS, "Exports a DLPack capsule."),
                new Method("__dlpack_device__", DLPACK_DEVICE, METH_NOARGS, "Gives the DLPack device type and id."));
        long doc = permanent("A typed, strided view of Hotbay's memory, or of a peer's.");
        // The object is a header and a list of weak references. Java knows it by its address.
        long members = words(permanent("__weaklistoffset__"), T_PYSSIZET, HEADER_BYTES, READONLY, 0, 0, 0, 0, 0, 0);
        long slots = words(TP_DEALLOC, stub(DEALLOCATE), TP_METHODS, methods, TP_MEMBERS, members, TP_DOC, doc, 0, 0);
        long spec = words(permanent("hotbay.Tensor"), HEADER_BYTES + Long.BYTES, TPFLAGS_DISALLOW_INSTANTIATION, slots);
        return Py.check(CApi.TYPE_FROM_SPEC.call(spec));
    }

    private record Method(String name, int entry, int flags, String doc) {}

    /** An array of {@code PyMethodDef}, which ends with one of zeros. */
    private static long methodTable(Method... methods) {
        long[] table = new long[4 * (methods.length + 1)];
        for (int i = 0; i < methods.length; i++) {
            Method method = methods[i];
            long[] definition = {permanent(method.name()), stub(method.entry()), method.flags(), permanent(method.doc())
            };
            System.arraycopy(definition, 0, table, 4 * i, 4);
        }
        return words(table);
    }

    /** A struct whose members each take a word. An int with its padding is one, on a little-endian machine. */
    private static long words(long... words) {
        return Arena.global().allocateFrom(JAVA_LONG, words).address();
    }

    private static long stub(int entry) {
        MethodHandle call =
                JdkHandles.reportingFailures(MethodHandles.insertArguments(SITE.dynamicInvoker(), 0, entry));
        FunctionDescriptor signature = FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
        return Linker.nativeLinker().upcallStub(call, signature, Arena.global()).address();
    }

    /** With no session, tensors have been closed and may die or be closed again. All else raises. */
    private static MethodHandle createStopped() {
        MethodHandle free = MethodHandles.filterArguments(
                MethodHandles.foldArguments(CApi.OBJECT_FREE.handle(), CApi.OBJECT_CLEAR_WEAK_REFS.handle()),
                0,
                JdkHandles.function(MemorySegment.class, "ofAddress", MemorySegment.class, long.class));
        MethodHandle retainNone = CApi.INC_REF.handle().bindTo(MemorySegment.ofAddress(Py.NONE));
        MethodHandle raise = MethodHandles.insertArguments(
                CApi.ERR_SET_STRING.handle(),
                0,
                MemorySegment.ofAddress(ERROR),
                Arena.global()
                        .allocateFrom("Hotbay's Python bundle has stopped. Start it, and call its service again."));
        return MethodHandles.tableSwitch(entry(raise, 0), entry(free, 0), entry(retainNone, Py.NONE));
    }

    /** Makes an entry of an action that takes the first C argument or none. */
    private static MethodHandle entry(MethodHandle action, long result) {
        MethodHandle returning = MethodHandles.filterReturnValue(action, MethodHandles.constant(long.class, result));
        return MethodHandles.dropArgumentsToMatch(returning, 0, DISPATCH.parameterList(), 1);
    }
}
