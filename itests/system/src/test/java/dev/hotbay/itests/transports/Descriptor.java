package dev.hotbay.itests.transports;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import java.lang.foreign.Arena;
import java.nio.file.Path;

/** A file that is open for reading and writing, by its number. */
record Descriptor(int number) implements AutoCloseable {
    private static final CFunction OPEN = CFunction.of("open", JAVA_INT, ADDRESS, JAVA_INT);
    private static final CFunction CLOSE = CFunction.of("close", JAVA_INT, JAVA_INT);
    private static final int O_RDWR = 2;

    static Descriptor open(Path file) {
        try (Arena arena = Arena.ofConfined()) {
            long number = NativeLibrary.process()
                    .function(OPEN)
                    .callOrErrno(arena.allocateFrom(file.toString()).address(), O_RDWR);
            assertThat(number).as("the descriptor of %s", file).isNotNegative();
            return new Descriptor((int) number);
        }
    }

    @Override
    public void close() {
        NativeLibrary.process().function(CLOSE).call(number);
    }
}
