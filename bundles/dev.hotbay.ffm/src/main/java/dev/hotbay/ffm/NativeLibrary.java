package dev.hotbay.ffm;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A loaded library. It is never unloaded: others in the process may use it, and memory may still await its free.
 *
 * @see LibrarySearch
 */
public final class NativeLibrary {
    private static final long DEFAULT_SCOPE = 0;

    private final String name;
    private final long handle;
    private final Map<CFunction, NativeFunction> functions = new ConcurrentHashMap<>();

    private NativeLibrary(String name, long handle) {
        this.name = name;
        this.handle = handle;
    }

    /**
     * Gives the symbols that the whole process sees: the C library's, and those of libraries opened globally.
     *
     * @return a new view of them, which is worth keeping, as it remembers the functions that it has found
     * @throws IllegalCallerException if native access is denied
     */
    public static NativeLibrary process() {
        NativeAccess.require();
        return new NativeLibrary("this process", DEFAULT_SCOPE);
    }

    /**
     * Loads a library, and keeps its symbols to itself.
     *
     * @param file a path, or a name for the system's loader to search for
     * @return the library
     * @throws NativeLinkException with the loader's reason, if it cannot be loaded
     * @throws IllegalCallerException if native access is denied
     */
    public static NativeLibrary open(String file) {
        return new NativeLibrary(file, Dl.open(file, Dl.RTLD_LAZY | Dl.RTLD_NODELETE));
    }

    /**
     * Loads a library with {@code RTLD_GLOBAL}, for plug-ins that expect its symbols, as Python's and MPI's do.
     *
     * @param file a path, or a name for the system's loader to search for
     * @return the library
     * @throws NativeLinkException with the loader's reason, if it cannot be loaded
     * @throws IllegalCallerException if native access is denied
     */
    public static NativeLibrary openGlobal(String file) {
        return new NativeLibrary(file, Dl.open(file, Dl.RTLD_LAZY | Dl.RTLD_NODELETE | Dl.RTLD_GLOBAL));
    }

    /**
     * Finds a library that this process has loaded already, from wherever, and loads none.
     *
     * @param soname the name by which others link to it, such as {@code libnccl.so.2}
     * @return the library, under the path that it was loaded from
     * @throws IllegalCallerException if native access is denied
     * @since 1.1
     */
    public static Optional<NativeLibrary> loaded(String soname) {
        long handle = Dl.loaded(soname);
        return handle == 0 ? Optional.empty() : Optional.of(new NativeLibrary(Dl.file(handle), handle));
    }

    /** {@return the path or name under which it was opened} */
    public String name() {
        return name;
    }

    /** {@return the loader's handle, which is the same each time that one library is opened} */
    public long handle() {
        return handle;
    }

    /**
     * Finds a function. After the first time this is one hash look-up.
     *
     * @param declaration which function
     * @return the function
     * @throws NativeLinkException if the library lacks it
     */
    public NativeFunction function(CFunction declaration) {
        CFunction.Binding last = declaration.binding;
        if (last != null && last.library() == this) {
            return last.function();
        }
        NativeFunction function = functions.get(declaration);
        if (function == null) {
            long address = symbol(declaration.name());
            if (address == 0) {
                throw new NativeLinkException(lacks(declaration));
            }
            function = new NativeFunction(declaration, address);
            functions.put(declaration, function);
        }
        declaration.binding = new CFunction.Binding(this, function);
        return function;
    }

    /**
     * Finds a function that an old library may lack.
     *
     * @param declaration which function
     * @return the function, if it is there
     */
    public Optional<NativeFunction> find(CFunction declaration) {
        return functions.containsKey(declaration) || symbol(declaration.name()) != 0
                ? Optional.of(function(declaration))
                : Optional.empty();
    }

    /**
     * Checks for the functions that one ability needs.
     *
     * @param declarations the functions
     * @return a reason that names the first one missing, or nothing if all are there
     */
    public Optional<String> missing(CFunction... declarations) {
        for (CFunction declaration : declarations) {
            if (find(declaration).isEmpty()) {
                return Optional.of(lacks(declaration));
            }
        }
        return Optional.empty();
    }

    /**
     * Finds any symbol, such as a variable.
     *
     * @param symbol its name
     * @return its address, or 0 if the library lacks it
     */
    public long symbol(String symbol) {
        return Dl.symbol(handle, symbol);
    }

    @Override
    public String toString() {
        return name;
    }

    private String lacks(CFunction declaration) {
        return name + " has no symbol " + declaration.name() + ".";
    }
}
