package dev.hotbay.python.internal.capi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.Scratch;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Checked operations on Python objects. Where the C API fails, these throw {@link Raised}. */
public final class Py {
    public static final long NONE = CApi.PROCESS.symbol("_Py_NoneStruct");
    public static final long TRUE = CApi.PROCESS.symbol("_Py_TrueStruct");
    public static final long FALSE = CApi.PROCESS.symbol("_Py_FalseStruct");
    public static final long CAPSULE_TYPE = CApi.PROCESS.symbol("PyCapsule_Type");
    public static final long TUPLE_TYPE = CApi.PROCESS.symbol("PyTuple_Type");
    public static final long ATTRIBUTE_ERROR = exception("AttributeError");
    public static final long BUFFER_ERROR = exception("BufferError");
    public static final long KEYBOARD_INTERRUPT = exception("KeyboardInterrupt");
    public static final long OVERFLOW_ERROR = exception("OverflowError");
    public static final long TYPE_ERROR = exception("TypeError");
    public static final long VALUE_ERROR = exception("ValueError");

    /** The size of {@code PyObject}. */
    public static final long HEADER_BYTES = 16;

    private static final long OB_TYPE = 8;

    /** Unwinds Java frames while the exception itself is in the interpreter's error indicator. */
    public static final class Raised extends RuntimeException {
        public Raised() {
            super(null, null, false, false);
        }
    }

    private Py() {}

    public static long check(long object) {
        if (object == 0) {
            throw new Raised();
        }
        return object;
    }

    public static long checkStatus(long status) {
        if (status < 0) {
            throw new Raised();
        }
        return status;
    }

    public static Raised raise(long type, String message) {
        try (Scratch text = Scratch.of(message.replace('\0', ' '))) {
            CApi.ERR_SET_STRING.call(type, text.address());
        }
        return new Raised();
    }

    /** Clears the error indicator if it holds that type. */
    public static boolean caught(long type) {
        boolean matches = CApi.ERR_EXCEPTION_MATCHES.call(type) != 0;
        if (matches) {
            CApi.ERR_CLEAR.call();
        }
        return matches;
    }

    /** Runs code that may call into Python while an exception is on its way, as happens in a deallocation. */
    public static void keepingError(Runnable code) {
        if (CApi.ERR_OCCURRED.call() == 0) {
            code.run();
            return;
        }
        try (Scratch error = Scratch.take(3 * Long.BYTES)) {
            CApi.ERR_FETCH.call(error.address(), error.address() + 8, error.address() + 16);
            try {
                code.run();
            } finally {
                CApi.ERR_RESTORE.call(error.getLong(0), error.getLong(8), error.getLong(16));
            }
        }
    }

    public static long retain(long object) {
        CApi.INC_REF.call(object);
        return object;
    }

    /** Takes 0 too. */
    public static void release(long object) {
        CApi.DEC_REF.call(object);
    }

    /** Borrowed. */
    public static long typeOf(long object) {
        return word(object + OB_TYPE);
    }

    public static String typeName(long object) {
        try (Refs refs = new Refs()) {
            return text(refs.own(CApi.OBJECT_GET_ATTR.call(typeOf(object), refs.own(name("__name__")))));
        }
    }

    public static long word(long address) {
        return NativeMemory.ALL.get(JAVA_LONG, address);
    }

    public static boolean has(long object, long name) {
        return CApi.OBJECT_HAS_ATTR.call(object, name) != 0;
    }

    /** An interned string, as attribute and keyword names are. */
    public static long name(String name) {
        try (Scratch text = Scratch.of(name)) {
            return check(CApi.UNICODE_INTERN_FROM_STRING.call(text.address()));
        }
    }

    /** A C string that is never freed. Needs no lock. */
    public static long permanent(String text) {
        return Arena.global().allocateFrom(text).address();
    }

    public static long string(String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        try (Arena arena = Arena.ofConfined()) {
            return check(CApi.UNICODE_FROM_STRING_AND_SIZE.call(
                    arena.allocateFrom(JAVA_BYTE, bytes).address(), bytes.length));
        }
    }

    public static String text(long string) {
        try (Scratch size = Scratch.take(Long.BYTES)) {
            long bytes = check(CApi.UNICODE_AS_UTF8_AND_SIZE.call(string, size.address()));
            MemorySegment text = NativeMemory.ALL.asSlice(bytes, size.getLong(0));
            return new String(text.toArray(JAVA_BYTE), StandardCharsets.UTF_8);
        }
    }

    public static long integer(long value) {
        return check(CApi.LONG_FROM_LONG.call(value));
    }

    public static long asLong(long object) {
        long value = CApi.LONG_AS_LONG.call(object);
        if (value == -1 && CApi.ERR_OCCURRED.call() != 0) {
            throw caught(OVERFLOW_ERROR) ? raise(VALUE_ERROR, "An integer does not fit 64 bits.") : new Raised();
        }
        return value;
    }

    public static long longAt(long sequence, int index) {
        long item = check(CApi.SEQUENCE_GET_ITEM.call(sequence, index));
        try {
            return asLong(item);
        } finally {
            release(item);
        }
    }

    public static long real(double value) {
        try {
            return check(((MemorySegment) Floats.FROM_DOUBLE.invokeExact(value)).address());
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    public static double asDouble(long object) {
        double value;
        try {
            value = (double) Floats.AS_DOUBLE.invokeExact(MemorySegment.ofAddress(object));
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
        if (CApi.ERR_OCCURRED.call() != 0) {
            throw new Raised();
        }
        return value;
    }

    public static long tuple(long... items) {
        long tuple = check(CApi.TUPLE_NEW.call(items.length));
        for (int i = 0; i < items.length; i++) {
            CApi.TUPLE_SET_ITEM.call(tuple, i, retain(items[i]));
        }
        return tuple;
    }

    public static long pair(long first, long second) {
        long tuple = check(CApi.TUPLE_NEW.call(2));
        CApi.TUPLE_SET_ITEM.call(tuple, 0, integer(first));
        CApi.TUPLE_SET_ITEM.call(tuple, 1, integer(second));
        return tuple;
    }

    /** Calls a method of the first object, with the rest as positional arguments. */
    public static long callMethod(String method, long... objects) {
        try (Refs refs = new Refs()) {
            long bound = refs.own(CApi.OBJECT_GET_ATTR.call(objects[0], refs.own(name(method))));
            long arguments = refs.own(tuple(Arrays.copyOfRange(objects, 1, objects.length)));
            return check(CApi.OBJECT_CALL.call(bound, arguments, 0));
        }
    }

    /** Returns 0 if the object has no such attribute. */
    public static long findAttribute(long object, long name) {
        long attribute = CApi.OBJECT_GET_ATTR.call(object, name);
        return attribute == 0 && caught(ATTRIBUTE_ERROR) ? 0 : check(attribute);
    }

    /** The module of that name in {@code sys.modules}, which is made if it is not there. */
    public static long module(String name) {
        try (Scratch text = Scratch.of(name)) {
            return retain(check(CApi.IMPORT_ADD_MODULE.call(text.address())));
        }
    }

    public static void setGlobal(long module, String name, long value) {
        try (Refs refs = new Refs()) {
            checkStatus(CApi.DICT_SET_ITEM.call(CApi.MODULE_GET_DICT.call(module), refs.own(name(name)), value));
        }
    }

    /** Runs one of the bundle's files in the module of its name, and returns that module. */
    public static long load(String name) {
        int fileInput = 257;
        try (Refs refs = new Refs();
                Scratch source = Scratch.of(PythonSources.of(name));
                Scratch file = Scratch.of("<" + name + ">")) {
            long module = refs.own(module(name));
            long globals = CApi.MODULE_GET_DICT.call(module);
            setGlobal(module, "__builtins__", CApi.EVAL_GET_BUILTINS.call());
            long code = refs.own(CApi.COMPILE_STRING.call(source.address(), file.address(), fileInput));
            refs.own(CApi.EVAL_EVAL_CODE.call(code, globals, globals));
            return retain(module);
        }
    }

    private static long exception(String name) {
        return word(CApi.PROCESS.symbol("PyExc_" + name));
    }

    /** Linked on first use. */
    private static final class Floats {
        static final MethodHandle FROM_DOUBLE = CApi.FLOAT_FROM_DOUBLE.handle();
        static final MethodHandle AS_DOUBLE = CApi.FLOAT_AS_DOUBLE.handle();
    }
}
