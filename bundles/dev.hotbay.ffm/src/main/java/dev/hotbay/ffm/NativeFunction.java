package dev.hotbay.ffm;

import static dev.hotbay.ffm.Downcalls.word;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;

/**
 * A function of a loaded library. It stays valid for the life of the process, and any thread may call it.
 *
 * <p>{@code call} takes integers and pointers as {@code long}s. Its result is sign-extended from the declared type,
 * and is 0 for {@code void}. A returned struct of up to eight bytes of integers comes back packed, with its first field
 * in the low bits. Any other signature (floating point, or a struct passed by value) needs {@link #handle}.
 */
public final class NativeFunction {
    private static final int NEEDS_HANDLE = -1;

    private final CFunction declaration;
    private final MemorySegment target;
    private final int arity;
    private final int resultBits;

    NativeFunction(CFunction declaration, long address) {
        FunctionDescriptor descriptor = declaration.descriptor();
        MemoryLayout result = descriptor.returnLayout().orElse(null);
        this.declaration = declaration;
        this.target = MemorySegment.ofAddress(address);
        this.resultBits = result == null ? 0 : (int) result.byteSize() * Byte.SIZE;
        boolean words = result == null || fitsWord(result);
        for (MemoryLayout parameter : descriptor.argumentLayouts()) {
            words &= parameter instanceof ValueLayout && fitsWord(parameter);
        }
        int count = descriptor.argumentLayouts().size();
        this.arity = words && count <= Downcalls.WIDE ? count : NEEDS_HANDLE;
    }

    /**
     * Makes a function from a pointer, as a vendor's table of functions or its look-up of extensions gives one. Nothing
     * can check it: the code must stay loaded for as long as the function, or a list that records it, is in use.
     *
     * @param declaration its signature, and the name that errors give
     * @param address the function pointer
     * @return the function
     * @throws NativeLinkException if the pointer is null, which is how a library says that it lacks a function
     * @throws IllegalCallerException if native access is denied
     * @since 1.1
     */
    public static NativeFunction at(CFunction declaration, long address) {
        NativeAccess.require();
        if (address == 0) {
            throw new NativeLinkException(
                    "The pointer to " + declaration.name() + " is null, so its library lacks it.");
        }
        return new NativeFunction(declaration, address);
    }

    /** {@return the symbol} */
    public String name() {
        return declaration.name();
    }

    /** {@return the function pointer} */
    public long address() {
        return target.address();
    }

    /**
     * Calls a function of no arguments.
     *
     * @return the result
     */
    public long call() {
        return narrow(0, 0, 0, 0, 0, 0, 0);
    }

    /**
     * Calls a function of one argument.
     *
     * @param a the first argument
     * @return the result
     */
    public long call(long a) {
        return narrow(1, a, 0, 0, 0, 0, 0);
    }

    /**
     * Calls a function of two arguments.
     *
     * @param a the first argument
     * @param b the second argument
     * @return the result
     */
    public long call(long a, long b) {
        return narrow(2, a, b, 0, 0, 0, 0);
    }

    /**
     * Calls a function of three arguments.
     *
     * @param a the first argument
     * @param b the second argument
     * @param c the third argument
     * @return the result
     */
    public long call(long a, long b, long c) {
        return narrow(3, a, b, c, 0, 0, 0);
    }

    /**
     * Calls a function of four arguments.
     *
     * @param a the first argument
     * @param b the second argument
     * @param c the third argument
     * @param d the fourth argument
     * @return the result
     */
    public long call(long a, long b, long c, long d) {
        return narrow(4, a, b, c, d, 0, 0);
    }

    /**
     * Calls a function of five arguments.
     *
     * @param a the first argument
     * @param b the second argument
     * @param c the third argument
     * @param d the fourth argument
     * @param e the fifth argument
     * @return the result
     */
    public long call(long a, long b, long c, long d, long e) {
        return narrow(5, a, b, c, d, e, 0);
    }

    /**
     * Calls a function of six arguments.
     *
     * @param a the first argument
     * @param b the second argument
     * @param c the third argument
     * @param d the fourth argument
     * @param e the fifth argument
     * @param f the sixth argument
     * @return the result
     */
    public long call(long a, long b, long c, long d, long e, long f) {
        return narrow(6, a, b, c, d, e, f);
    }

    /**
     * Calls a function of up to twelve arguments.
     *
     * @param words the arguments
     * @return the result
     */
    public long call(long... words) {
        if (words.length <= Downcalls.NARROW) {
            return narrow(
                    words.length,
                    word(words, 0),
                    word(words, 1),
                    word(words, 2),
                    word(words, 3),
                    word(words, 4),
                    word(words, 5));
        }
        checkArity(words.length);
        return extend(Downcalls.wide(target, words));
    }

    /**
     * Calls a function that reports failure by returning -1 and setting {@code errno}. It may be variadic.
     *
     * @param words up to six arguments
     * @return the result, or the negated {@code errno} in place of -1
     */
    public long callOrErrno(long... words) {
        checkArity(words.length);
        if (words.length > Downcalls.NARROW) {
            throw new IllegalArgumentException(name() + " takes too many arguments to capture errno; use handle().");
        }
        try (Scratch state = Scratch.take(Integer.BYTES)) {
            long result = extend(Downcalls.capturingErrno(target, state.segment(), words));
            return result == -1 ? -Math.max(1, state.getInt(0)) : result;
        }
    }

    /**
     * Links a handle of the exact declared signature, with pointers as segments. Linking is slow, so keep the handle.
     *
     * @param options the linker's options
     * @return a handle that is bound to this function
     */
    @SuppressWarnings("restricted")
    public MethodHandle handle(Linker.Option... options) {
        return Linker.nativeLinker().downcallHandle(target, declaration.descriptor(), options);
    }

    @Override
    public String toString() {
        return name();
    }

    void checkArity(int given) {
        if (given != arity) {
            throw new IllegalArgumentException(
                    arity == NEEDS_HANDLE
                            ? name() + " does not take and return plain integers; call it through handle()."
                            : name() + " takes " + arity + " arguments, not " + given + ".");
        }
    }

    private long narrow(int count, long a, long b, long c, long d, long e, long f) {
        checkArity(count);
        return extend(Downcalls.narrow(target, a, b, c, d, e, f));
    }

    /** The bits of the register beyond the declared type are undefined. */
    private long extend(long register) {
        int unused = Long.SIZE - resultBits;
        return resultBits == 0 ? 0 : register << unused >> unused;
    }

    private static boolean fitsWord(MemoryLayout layout) {
        if (layout instanceof GroupLayout group) {
            return group.byteSize() <= Long.BYTES
                    && group.memberLayouts().stream().allMatch(NativeFunction::fitsWord);
        }
        return layout instanceof ValueLayout value && value.carrier() != float.class && value.carrier() != double.class;
    }
}
