package dev.hotbay.ffm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ScratchTest {
    @Test
    void moreVirtualThreadsThanBlocksEachKeepTheirOwnBytes() {
        int threads = 500;
        CountDownLatch allHolding = new CountDownLatch(threads);
        AtomicInteger intact = new AtomicInteger();
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < threads; i++) {
                long mark = i + 1;
                var _ = executor.submit(() -> {
                    try (Scratch scratch = Scratch.take(8)) {
                        scratch.setLong(0, mark);
                        allHolding.countDown();
                        allHolding.await();
                        return intact.addAndGet(scratch.getLong(0) == mark ? 1 : 0);
                    }
                });
            }
        }
        assertThat(intact).hasValue(threads);
    }

    @Test
    void aReusedBlockIsZeroedAndTextEndsWhereItShould() {
        Scratch.of("x".repeat(500)).close();
        for (String text : new String[] {"", "12345678", "größe 尺寸", "y".repeat(5000)}) {
            try (Scratch scratch = Scratch.of(text)) {
                assertThat(NativeMemory.string(scratch.address())).isEqualTo(text);
            }
        }
    }

    @Test
    void textThatCWouldCutShortIsRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> Scratch.of("a\0b"));
    }
}
