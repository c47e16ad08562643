package dev.hotbay.python.internal.capi;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.NativeLibrary;
import java.lang.foreign.MemoryLayout;

/** The part of CPython 3.10's stable ABI that Hotbay calls. Not to be touched before libpython is loaded. */
public final class CApi {
    public static final NativeLibrary PROCESS = NativeLibrary.process();

    public static final NativeFunction IS_INITIALIZED = function("Py_IsInitialized", JAVA_INT);
    public static final NativeFunction INITIALIZE_EX = procedure("Py_InitializeEx", JAVA_INT);
    public static final NativeFunction FINALIZE_EX = function("Py_FinalizeEx", JAVA_INT);
    public static final NativeFunction SET_PROGRAM_NAME = procedure("Py_SetProgramName", ADDRESS);
    public static final NativeFunction INC_REF = procedure("Py_IncRef", ADDRESS);
    public static final NativeFunction DEC_REF = procedure("Py_DecRef", ADDRESS);
    public static final NativeFunction COMPILE_STRING =
            function("Py_CompileString", ADDRESS, ADDRESS, ADDRESS, JAVA_INT);
    public static final NativeFunction EVAL_EVAL_CODE = function("PyEval_EvalCode", ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    public static final NativeFunction EVAL_SAVE_THREAD = function("PyEval_SaveThread", ADDRESS);
    public static final NativeFunction EVAL_RESTORE_THREAD = procedure("PyEval_RestoreThread", ADDRESS);
    public static final NativeFunction GIL_ENSURE = function("PyGILState_Ensure", JAVA_INT);
    public static final NativeFunction GIL_RELEASE = procedure("PyGILState_Release", JAVA_INT);
    public static final NativeFunction GIL_GET_THIS_THREAD_STATE = function("PyGILState_GetThisThreadState", ADDRESS);

    public static final NativeFunction THREAD_GET_THREAD_IDENT = function("PyThread_get_thread_ident", JAVA_LONG);
    public static final NativeFunction THREAD_STATE_SET_ASYNC_EXC =
            function("PyThreadState_SetAsyncExc", JAVA_INT, JAVA_LONG, ADDRESS);
    public static final NativeFunction ERR_OCCURRED = function("PyErr_Occurred", ADDRESS);
    public static final NativeFunction ERR_EXCEPTION_MATCHES = function("PyErr_ExceptionMatches", JAVA_INT, ADDRESS);
    public static final NativeFunction ERR_CLEAR = procedure("PyErr_Clear");
    public static final NativeFunction ERR_FETCH = procedure("PyErr_Fetch", ADDRESS, ADDRESS, ADDRESS);
    public static final NativeFunction ERR_RESTORE = procedure("PyErr_Restore", ADDRESS, ADDRESS, ADDRESS);
    public static final NativeFunction ERR_NORMALIZE_EXCEPTION =
            procedure("PyErr_NormalizeException", ADDRESS, ADDRESS, ADDRESS);
    public static final NativeFunction ERR_SET_STRING = procedure("PyErr_SetString", ADDRESS, ADDRESS);
    public static final NativeFunction ERR_NEW_EXCEPTION =
            function("PyErr_NewException", ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    public static final NativeFunction IMPORT_ADD_MODULE = function("PyImport_AddModule", ADDRESS, ADDRESS);
    public static final NativeFunction IMPORT_GET_MODULE_DICT = function("PyImport_GetModuleDict", ADDRESS);
    public static final NativeFunction MODULE_GET_DICT = function("PyModule_GetDict", ADDRESS, ADDRESS);
    public static final NativeFunction MODULE_ADD_FUNCTIONS =
            function("PyModule_AddFunctions", JAVA_INT, ADDRESS, ADDRESS);
    public static final NativeFunction EVAL_GET_BUILTINS = function("PyEval_GetBuiltins", ADDRESS);
    public static final NativeFunction TYPE_FROM_SPEC = function("PyType_FromSpec", ADDRESS, ADDRESS);
    public static final NativeFunction TYPE_GENERIC_ALLOC =
            function("PyType_GenericAlloc", ADDRESS, ADDRESS, JAVA_LONG);
    public static final NativeFunction TYPE_GET_FLAGS = function("PyType_GetFlags", JAVA_LONG, ADDRESS);
    public static final NativeFunction OBJECT_CLEAR_WEAK_REFS = procedure("PyObject_ClearWeakRefs", ADDRESS);
    public static final NativeFunction OBJECT_FREE = procedure("PyObject_Free", ADDRESS);
    public static final NativeFunction OBJECT_GET_ATTR = function("PyObject_GetAttr", ADDRESS, ADDRESS, ADDRESS);
    public static final NativeFunction OBJECT_HAS_ATTR = function("PyObject_HasAttr", JAVA_INT, ADDRESS, ADDRESS);
    public static final NativeFunction OBJECT_IS_TRUE = function("PyObject_IsTrue", JAVA_INT, ADDRESS);
    public static final NativeFunction OBJECT_CALL = function("PyObject_Call", ADDRESS, ADDRESS, ADDRESS, ADDRESS);

    /** Variadic: the first null ends the arguments. */
    public static final NativeFunction OBJECT_CALL_FUNCTION_OBJ_ARGS =
            function("PyObject_CallFunctionObjArgs", ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS);

    public static final NativeFunction CAPSULE_NEW = function("PyCapsule_New", ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    public static final NativeFunction CAPSULE_IS_VALID = function("PyCapsule_IsValid", JAVA_INT, ADDRESS, ADDRESS);
    public static final NativeFunction CAPSULE_GET_POINTER =
            function("PyCapsule_GetPointer", ADDRESS, ADDRESS, ADDRESS);
    public static final NativeFunction CAPSULE_SET_NAME = function("PyCapsule_SetName", JAVA_INT, ADDRESS, ADDRESS);
    public static final NativeFunction LONG_FROM_LONG = function("PyLong_FromLong", ADDRESS, JAVA_LONG);
    public static final NativeFunction LONG_AS_LONG = function("PyLong_AsLong", JAVA_LONG, ADDRESS);
    public static final NativeFunction INDEX_CHECK = function("PyIndex_Check", JAVA_INT, ADDRESS);
    public static final NativeFunction FLOAT_FROM_DOUBLE = function("PyFloat_FromDouble", ADDRESS, JAVA_DOUBLE);
    public static final NativeFunction FLOAT_AS_DOUBLE = function("PyFloat_AsDouble", JAVA_DOUBLE, ADDRESS);
    public static final NativeFunction UNICODE_FROM_STRING_AND_SIZE =
            function("PyUnicode_FromStringAndSize", ADDRESS, ADDRESS, JAVA_LONG);
    public static final NativeFunction UNICODE_INTERN_FROM_STRING =
            function("PyUnicode_InternFromString", ADDRESS, ADDRESS);
    public static final NativeFunction UNICODE_AS_UTF8_AND_SIZE =
            function("PyUnicode_AsUTF8AndSize", ADDRESS, ADDRESS, ADDRESS);
    public static final NativeFunction TUPLE_NEW = function("PyTuple_New", ADDRESS, JAVA_LONG);
    public static final NativeFunction TUPLE_SIZE = function("PyTuple_Size", JAVA_LONG, ADDRESS);
    public static final NativeFunction TUPLE_GET_ITEM = function("PyTuple_GetItem", ADDRESS, ADDRESS, JAVA_LONG);
    public static final NativeFunction TUPLE_SET_ITEM =
            function("PyTuple_SetItem", JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS);
    public static final NativeFunction SEQUENCE_TUPLE = function("PySequence_Tuple", ADDRESS, ADDRESS);
    public static final NativeFunction SEQUENCE_LIST = function("PySequence_List", ADDRESS, ADDRESS);
    public static final NativeFunction SEQUENCE_GET_ITEM = function("PySequence_GetItem", ADDRESS, ADDRESS, JAVA_LONG);
    public static final NativeFunction MAPPING_ITEMS = function("PyMapping_Items", ADDRESS, ADDRESS);
    public static final NativeFunction DICT_NEW = function("PyDict_New", ADDRESS);
    public static final NativeFunction DICT_SET_ITEM = function("PyDict_SetItem", JAVA_INT, ADDRESS, ADDRESS, ADDRESS);
    public static final NativeFunction DICT_GET_ITEM = function("PyDict_GetItem", ADDRESS, ADDRESS, ADDRESS);

    private CApi() {}

    private static NativeFunction function(String name, MemoryLayout result, MemoryLayout... parameters) {
        return PROCESS.function(CFunction.of(name, result, parameters));
    }

    private static NativeFunction procedure(String name, MemoryLayout... parameters) {
        return PROCESS.function(CFunction.ofVoid(name, parameters));
    }
}
