package dev.hotbay.driver.rocm.internal;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;

/** What the driver uses of HIP that came with ROCm 7.1. */
@CHeader("hip/hip_runtime_api.h")
final class Hip7 {
    static final CFunction MEMCPY_BATCH_ASYNC = CFunction.of(
            "hipMemcpyBatchAsync",
            JAVA_INT,
            ADDRESS,
            ADDRESS,
            ADDRESS,
            JAVA_LONG,
            ADDRESS,
            ADDRESS,
            JAVA_LONG,
            ADDRESS,
            ADDRESS);

    private Hip7() {}
}
