package dev.hotbay.ffm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * A list of native calls to make later. It holds only numbers and types of this package, so it can free memory after
 * the driver that recorded it has gone, and does not keep that driver's class loader alive.
 *
 * {@snippet :
 * RecordedCalls inContext = RecordedCalls.NONE
 *         .then(getCurrent, Argument.out(0))
 *         .defer(setCurrent, Argument.saved(0))
 *         .then(setCurrent, context);
 * Runnable release = inContext.attempt(synchronize).then(free, pointer);
 * }
 *
 * <p>A call fails when it returns anything but 0. Lists are immutable, so a common beginning can be shared. Each
 * {@link #run} makes the calls again, on the calling thread and without blocking in Java between them.
 */
public final class RecordedCalls implements Runnable {
    /** The empty list. */
    public static final RecordedCalls NONE = new RecordedCalls(new Step[0], null);

    private static final int SLOTS = 8;

    private final Step[] steps;
    private final @Nullable Lock lock;

    private RecordedCalls(Step[] steps, @Nullable Lock lock) {
        this.steps = steps;
        this.lock = lock;
    }

    /**
     * Begins a list that holds a lock while it runs.
     *
     * @param lock one of the JDK's own, as any other would keep its class loader alive
     * @return an empty list
     */
    public static RecordedCalls holding(Lock lock) {
        return new RecordedCalls(NONE.steps, lock);
    }

    /**
     * Adds a call whose failure ends the list, but for calls already deferred.
     *
     * @param function what to call
     * @param arguments its arguments
     * @return the longer list
     */
    public RecordedCalls then(NativeFunction function, long... arguments) {
        return with(Mode.REQUIRED, function, values(arguments));
    }

    /**
     * Adds a call that saves a value or uses a saved one, and whose failure ends the list.
     *
     * @param function what to call
     * @param first its first argument
     * @param rest the others
     * @return the longer list
     */
    public RecordedCalls then(NativeFunction function, Argument first, Argument... rest) {
        return with(Mode.REQUIRED, function, join(first, rest));
    }

    /**
     * Adds a call whose failure is reported, but does not end the list.
     *
     * @param function what to call
     * @param arguments its arguments
     * @return the longer list
     */
    public RecordedCalls attempt(NativeFunction function, long... arguments) {
        return with(Mode.ATTEMPTED, function, values(arguments));
    }

    /**
     * Adds an {@linkplain #attempt attempt} for each pointer in a native array, which is read when the list runs. This
     * reaches handles that did not exist, or have been replaced, since the list was recorded.
     *
     * @param function what to call, with one argument
     * @param array the address of pointers that end with a null one; other threads may append to them meanwhile
     * @return the longer list
     * @since 1.1
     */
    public RecordedCalls attemptForEach(NativeFunction function, long array) {
        return with(Mode.FOR_EACH, function, new Argument[] {Argument.of(array)});
    }

    /**
     * Adds a call like a {@code finally} block: if the list gets this far, it is made at the end, whatever fails in
     * between. Deferred calls are made in reverse order.
     *
     * @param function what to call
     * @param arguments its arguments
     * @return the longer list
     */
    public RecordedCalls defer(NativeFunction function, long... arguments) {
        return with(Mode.DEFERRED, function, values(arguments));
    }

    /**
     * Adds a {@linkplain #defer(NativeFunction, long...) deferred} call that saves a value or uses a saved one.
     *
     * @param function what to call
     * @param first its first argument
     * @param rest the others
     * @return the longer list
     */
    public RecordedCalls defer(NativeFunction function, Argument first, Argument... rest) {
        return with(Mode.DEFERRED, function, join(first, rest));
    }

    /**
     * Lets the last call return one more code without failing.
     *
     * @param code a result that is harmless
     * @return the changed list
     * @throws IndexOutOfBoundsException if the list is empty
     */
    public RecordedCalls tolerating(int code) {
        Step[] changed = steps.clone();
        Step last = steps[steps.length - 1];
        changed[steps.length - 1] = new Step(last.mode, last.function, last.arguments, code);
        return new RecordedCalls(changed, lock);
    }

    /**
     * Makes the calls.
     *
     * @throws NativeCallException for the first call that failed, after the deferred calls have been made
     */
    @Override
    public void run() {
        if (lock == null) {
            makeCalls();
            return;
        }
        lock.lock();
        try {
            makeCalls();
        } finally {
            lock.unlock();
        }
    }

    private void makeCalls() {
        NativeCallException failure;
        try (Scratch slots = Scratch.take((long) SLOTS * Long.BYTES)) {
            failure = runFrom(0, slots);
        }
        if (failure != null) {
            throw failure;
        }
    }

    @Override
    public String toString() {
        return Arrays.stream(steps).map(step -> step.function).toList().toString();
    }

    private @Nullable NativeCallException runFrom(int index, Scratch slots) {
        if (index == steps.length) {
            return null;
        }
        Step step = steps[index];
        if (step.mode == Mode.DEFERRED) {
            NativeCallException earlier = runFrom(index + 1, slots);
            return first(earlier, step.call(slots));
        }
        NativeCallException failure = step.call(slots);
        return failure != null && step.mode == Mode.REQUIRED ? failure : first(failure, runFrom(index + 1, slots));
    }

    private static @Nullable NativeCallException first(
            @Nullable NativeCallException earlier, @Nullable NativeCallException later) {
        return earlier == null ? later : earlier;
    }

    private RecordedCalls with(Mode mode, NativeFunction function, Argument[] arguments) {
        function.checkArity(arguments.length);
        Step[] longer = Arrays.copyOf(steps, steps.length + 1);
        longer[steps.length] = new Step(mode, function, arguments, 0);
        return new RecordedCalls(longer, lock);
    }

    private static Argument[] values(long[] words) {
        Argument[] arguments = new Argument[words.length];
        for (int i = 0; i < words.length; i++) {
            arguments[i] = Argument.of(words[i]);
        }
        return arguments;
    }

    private static Argument[] join(Argument first, Argument[] rest) {
        Argument[] all = new Argument[rest.length + 1];
        all[0] = first;
        System.arraycopy(rest, 0, all, 1, rest.length);
        return all;
    }

    /** An argument of a recorded call. Each run has eight zeroed slots, which carry values from one call to another. */
    public static final class Argument {
        private final Source source;
        private final long offset;
        private final long value;

        private Argument(Source source, int slot, long value) {
            this.source = source;
            this.offset = (long) Objects.checkIndex(slot, SLOTS) * Long.BYTES;
            this.value = value;
        }

        /**
         * Passes a number.
         *
         * @param value an integer or a pointer
         * @return the argument
         */
        public static Argument of(long value) {
            return new Argument(Source.VALUE, 0, value);
        }

        /**
         * Passes the address of a slot, for the callee to write an integer or a pointer there.
         *
         * @param slot from 0 to 7
         * @return the argument
         */
        public static Argument out(int slot) {
            return new Argument(Source.SLOT_ADDRESS, slot, 0);
        }

        /**
         * Puts a value in a slot and passes its address, for a callee that exchanges it for another.
         *
         * @param slot from 0 to 7
         * @param value what the callee finds there
         * @return the argument
         */
        public static Argument inOut(int slot, long value) {
            return new Argument(Source.FILLED_SLOT_ADDRESS, slot, value);
        }

        /**
         * Passes what an earlier call wrote to a slot.
         *
         * @param slot from 0 to 7
         * @return the argument
         */
        public static Argument saved(int slot) {
            return new Argument(Source.SLOT_CONTENT, slot, 0);
        }

        /**
         * Passes what an earlier call wrote to a slot, and skips the call where that is 0 or one other value.
         *
         * @param slot from 0 to 7
         * @param unwanted the other value
         * @return the argument
         */
        public static Argument savedOrSkip(int slot, long unwanted) {
            return new Argument(Source.SLOT_CONTENT_OR_SKIP, slot, unwanted);
        }

        private boolean skips(long resolved) {
            return source == Source.SLOT_CONTENT_OR_SKIP && (resolved == 0 || resolved == value);
        }

        private long resolve(Scratch slots) {
            return switch (source) {
                case VALUE -> value;
                case SLOT_ADDRESS -> slots.address() + offset;
                case FILLED_SLOT_ADDRESS -> {
                    slots.setLong(offset, value);
                    yield slots.address() + offset;
                }
                case SLOT_CONTENT, SLOT_CONTENT_OR_SKIP -> slots.getLong(offset);
            };
        }
    }

    private enum Source {
        VALUE,
        SLOT_ADDRESS,
        FILLED_SLOT_ADDRESS,
        SLOT_CONTENT,
        SLOT_CONTENT_OR_SKIP
    }

    private enum Mode {
        REQUIRED,
        ATTEMPTED,
        FOR_EACH,
        DEFERRED
    }

    private static final class Step {
        final Mode mode;
        final NativeFunction function;
        final Argument[] arguments;
        final int tolerated;

        Step(Mode mode, NativeFunction function, Argument[] arguments, int tolerated) {
            this.tolerated = tolerated;
            this.mode = mode;
            this.function = function;
            this.arguments = arguments;
        }

        @Nullable
        NativeCallException call(Scratch slots) {
            long[] words = new long[arguments.length];
            for (int i = 0; i < words.length; i++) {
                words[i] = arguments[i].resolve(slots);
                if (arguments[i].skips(words[i])) {
                    return null;
                }
            }
            return mode == Mode.FOR_EACH ? callForEach(words[0]) : check(function.call(words));
        }

        private @Nullable NativeCallException callForEach(long array) {
            NativeCallException failure = null;
            for (long element = array; ; element += Long.BYTES) {
                long pointer = (long) JAVA_LONG.varHandle().getAcquire(NativeMemory.ALL, element);
                if (pointer == 0) {
                    return failure;
                }
                failure = first(failure, check(function.call(pointer)));
            }
        }

        private @Nullable NativeCallException check(long result) {
            int code = (int) result;
            return code == 0 || code == tolerated ? null : new NativeCallException(function.name(), code);
        }
    }
}
