package dev.hotbay.shared.driver;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.RecordedCalls;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ContextCallsTest {
    /** A vendor with room for one block, at an address that is aligned to 64 bytes and no more. */
    private static final String SOURCE = """
            static long end;
            int take(long *out, long bytes) { if (end) return 2; *out = 4160; end = 4160 + bytes; return 0; }
            int give(long address) { if (address != 4160 || !end) return 1; end = 0; return 0; }
            long block_end(void) { return end; }
            """;

    @Test
    void aPoorlyAlignedBlockIsReplacedByOneWithRoomToAlign(@TempDir Path folder) throws Exception {
        String source = Files.writeString(folder.resolve("odd.c"), SOURCE).toString();
        String file = folder.resolve("libodd.so").toString();
        assertThat(new ProcessBuilder("cc", "-shared", "-fPIC", "-o", file, source)
                        .start()
                        .waitFor())
                .isZero();
        NativeLibrary library = NativeLibrary.open(file);
        CFunction blockEnd = CFunction.of("block_end", JAVA_LONG);

        Owned block = new ContextCalls(new Contextless(library), true)
                .allocate(
                        0,
                        CFunction.of("give", JAVA_INT, JAVA_LONG),
                        CFunction.of("take", JAVA_INT, ADDRESS, JAVA_LONG),
                        1000);

        assertThat(block.handle()).isEqualTo(4352);
        assertThat(library.function(blockEnd).call()).isGreaterThanOrEqualTo(4352 + 1000);
        block.release().run();
        assertThat(library.function(blockEnd).call()).isZero();
    }

    private static final class Contextless extends VendorRuntime {
        private static final CFunction ABSENT = CFunction.ofVoid("absent");

        Contextless(NativeLibrary library) {
            super(library, "odd-smi", ABSENT, 0);
        }

        @Override
        protected List<DeviceInfo> discover() {
            return List.of();
        }

        @Override
        protected long currentContext() {
            return 0;
        }

        @Override
        protected void switchTo(long context) {}

        @Override
        protected void switchBack(long previous) {}

        @Override
        protected RecordedCalls recordedSwitch(long context) {
            return RecordedCalls.NONE;
        }

        @Override
        protected CFunction synchronize() {
            return ABSENT;
        }

        @Override
        protected String errorName(int code) {
            return "ODD";
        }

        @Override
        protected ErrorKind errorKind(int code) {
            return ErrorKind.OTHER;
        }
    }
}
