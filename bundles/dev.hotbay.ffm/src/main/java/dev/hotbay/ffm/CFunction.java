package dev.hotbay.ffm;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import org.jspecify.annotations.Nullable;

/**
 * The declaration of a C function. {@link NativeLibrary#function} finds it in a library.
 *
 * <p>Declare the exact C types: {@code ADDRESS} for a pointer, {@code JAVA_INT} for an {@code int} or an enum,
 * {@code JAVA_LONG} for {@code size_t}, and a struct's layout where it is passed by value.
 */
public final class CFunction {
    private final String name;
    private final FunctionDescriptor descriptor;

    /** Where it was last found, which spares each call a look-up. Threads may race for it, as a binding is immutable. */
    @Nullable
    Binding binding;

    private CFunction(String name, FunctionDescriptor descriptor) {
        this.name = name;
        this.descriptor = descriptor;
    }

    /**
     * Declares a function that returns a value.
     *
     * @param name the symbol, which is not always the name that C source uses
     * @param result the type returned
     * @param parameters the types taken
     * @return the declaration
     */
    public static CFunction of(String name, MemoryLayout result, MemoryLayout... parameters) {
        return new CFunction(name, FunctionDescriptor.of(result, parameters));
    }

    /**
     * Declares a function that returns nothing.
     *
     * @param name the symbol
     * @param parameters the types taken
     * @return the declaration
     */
    public static CFunction ofVoid(String name, MemoryLayout... parameters) {
        return new CFunction(name, FunctionDescriptor.ofVoid(parameters));
    }

    /** {@return the symbol} */
    public String name() {
        return name;
    }

    /** {@return the C signature} */
    public FunctionDescriptor descriptor() {
        return descriptor;
    }

    @Override
    public String toString() {
        return name;
    }

    record Binding(NativeLibrary library, NativeFunction function) {}
}
