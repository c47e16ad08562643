package dev.hotbay.collective.spi;

import dev.hotbay.collective.ReduceOp;
import dev.hotbay.dlpack.DataType;
import java.time.Duration;
import org.osgi.annotation.versioning.ProviderType;

/**
 * One checked operation on memory that Hotbay holds. The object is reused, so it is valid only until the method that
 * received it returns.
 */
@ProviderType
public interface Call {
    /** {@return what to do} */
    Operation operation();

    /** {@return the address of the input; 0 where this rank has none} */
    long send();

    /** {@return the address of the result; 0 where this rank has none} */
    long receive();

    /** {@return the elements in one part, which may exceed 2^31} */
    long count();

    /** {@return the bytes in one part; an operation that does not reduce should move these, whatever the type} */
    long byteSize();

    /**
     * {@return the type of an element: for a reduction, an 8, 32 or 64-bit integer, float16, bfloat16, float32, float64
     * or one of {@link Transport#extraReductionTypes()}; else any}
     */
    DataType dataType();

    /** {@return the reduction; meaningless unless the operation reduces} */
    ReduceOp reduction();

    /** {@return the root, or the other end of a send or receive; else 0} */
    int peer();

    /** {@return how long to wait for another rank} */
    Duration timeout();
}
