package dev.hotbay.itests.mixed;

import java.util.function.BooleanSupplier;

/**
 * Something that a program may do next.
 *
 * @param mayWait whether it may wait for a stream; any other step must return while streams are held up
 * @param action does it, unless the state does not allow it, and says which
 */
record Step(String name, int weight, boolean mayWait, BooleanSupplier action) {
    static Step prompt(String name, int weight, BooleanSupplier action) {
        return new Step(name, weight, false, action);
    }

    static Step waiting(String name, int weight, BooleanSupplier action) {
        return new Step(name, weight, true, action);
    }
}
