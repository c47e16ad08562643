package dev.hotbay.collective.shm.internal;

import dev.hotbay.shared.collective.ReduceKernels;

/** Which kernels reduce, and why. */
enum ReductionMode {
    VECTOR(""),
    SCALAR_BY_CHOICE("Reductions are scalar, as collective.shm.vector is false."),
    SCALAR_AS_FALLBACK("Reductions are scalar, and slower, as the Vector API is absent:"
            + " start the JVM with --add-modules jdk.incubator.vector.");

    private final String notice;

    ReductionMode(String notice) {
        this.notice = notice;
    }

    static ReductionMode choose(boolean wantsVectors) {
        if (!wantsVectors) {
            return SCALAR_BY_CHOICE;
        }
        try {
            Class.forName("jdk.incubator.vector.FloatVector", false, ReductionMode.class.getClassLoader());
            return VECTOR;
        } catch (ClassNotFoundException e) {
            return SCALAR_AS_FALLBACK;
        }
    }

    String notice() {
        return notice;
    }

    ReduceKernels kernels() {
        return this == VECTOR ? new VectorKernels() : new ReduceKernels();
    }
}
