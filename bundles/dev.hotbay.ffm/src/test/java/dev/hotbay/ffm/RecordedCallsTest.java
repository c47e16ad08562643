package dev.hotbay.ffm;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.ffm.RecordedCalls.Argument;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** {@code strcat} keeps the log, and {@code abs} fails with the code that it is given. */
class RecordedCallsTest {
    private final NativeLibrary libc = NativeLibrary.process();
    private final NativeFunction append = libc.function(CFunction.ofVoid("strcat", ADDRESS, ADDRESS));
    private final NativeFunction returning = libc.function(CFunction.of("abs", JAVA_INT, JAVA_INT));
    private final Scratch log = Scratch.take(64);
    private final Scratch letters = Scratch.take(64);

    @AfterEach
    void close() {
        log.close();
        letters.close();
    }

    @Test
    void aFailureEndsTheListButForCallsAlreadyDeferred() {
        RecordedCalls calls = RecordedCalls.NONE
                .defer(returning, 9)
                .defer(append, note('d'))
                .defer(append, note('c'))
                .then(append, note('a'))
                .then(returning, 7)
                .then(append, note('x'))
                .defer(append, note('y'));
        assertThatThrownBy(calls::run).isInstanceOfSatisfying(NativeCallException.class, failure -> {
            assertThat(failure.function()).isEqualTo("abs");
            assertThat(failure.code()).isEqualTo(7);
        });
        assertThat(NativeMemory.string(log.address())).isEqualTo("acd");
    }

    @Test
    void aFailedAttemptIsReportedAfterTheRestHasRun() {
        RecordedCalls calls = RecordedCalls.NONE.attempt(returning, 3).then(append, note('a'));
        assertThatThrownBy(calls::run).hasMessage("abs failed with code 3.");
        assertThat(NativeMemory.string(log.address())).isEqualTo("a");
    }

    @Test
    void aFunctionFromAnAddressIsCalledAndRecordedLikeAnyOther() {
        NativeFunction absolute = NativeFunction.at(CFunction.of("table.abs", JAVA_INT, JAVA_INT), libc.symbol("abs"));
        assertThat(absolute.call(-4)).isEqualTo(4);
        assertThatThrownBy(RecordedCalls.NONE.then(absolute, -5)::run).hasMessage("table.abs failed with code 5.");
        assertThatThrownBy(() -> NativeFunction.at(CFunction.ofVoid("table.absent"), 0))
                .isInstanceOf(NativeLinkException.class)
                .hasMessageContaining("table.absent");
    }

    @Test
    void anArrayIsReadAtEachRunAndItsFirstFailureIsReported() {
        NativeFunction length = libc.function(CFunction.of("strlen", JAVA_LONG, ADDRESS));
        try (Scratch array = Scratch.take(3L * Long.BYTES)) {
            RecordedCalls calls =
                    RecordedCalls.NONE.attemptForEach(length, array.address()).then(append, note('a'));
            calls.run();
            array.setLong(0, letters.address() + 32);
            array.setLong(Long.BYTES, log.address());
            assertThatThrownBy(calls::run).hasMessage("strlen failed with code 1.");
            array.setLong(0, log.address());
            array.setLong(Long.BYTES, note('b')[1]);
            assertThatThrownBy(calls::run).hasMessage("strlen failed with code 2.");
            assertThat(NativeMemory.string(log.address())).isEqualTo("aaa");
        }
    }

    @Test
    void aValueSavedByOneCallReachesALaterOne() {
        NativeFunction copy = libc.function(CFunction.ofVoid("memcpy", ADDRESS, ADDRESS, JAVA_LONG));
        long text = note('s')[1];
        RecordedCalls calls = RecordedCalls.NONE
                .then(copy, Argument.out(2), Argument.inOut(1, text), Argument.of(8))
                .defer(append, Argument.of(log.address()), Argument.saved(2));
        calls.run();
        calls.run();
        assertThat(NativeMemory.string(log.address())).isEqualTo("ss");
    }

    @Test
    void nothingIsRestoredWhereAToleratedFailureSavedNothing() {
        RecordedCalls.NONE
                .then(returning, 5)
                .tolerating(5)
                .defer(append, Argument.of(log.address()), Argument.savedOrSkip(0, 1))
                .then(append, note('a'))
                .run();
        assertThat(NativeMemory.string(log.address())).isEqualTo("a");
        assertThatThrownBy(RecordedCalls.NONE.then(returning, 6).tolerating(5)::run)
                .hasMessageContaining("code 6");
    }

    @Test
    void aListWaitsForItsLockAndGivesItBackAfterAFailure() throws InterruptedException {
        ReentrantLock lock = new ReentrantLock();
        RecordedCalls calls = RecordedCalls.holding(lock).then(append, note('a'));
        lock.lock();
        Thread runner = Thread.ofPlatform().start(calls);
        while (runner.isAlive() && !lock.hasQueuedThread(runner)) {
            Thread.onSpinWait();
        }
        assertThat(NativeMemory.string(log.address())).isEmpty();
        lock.unlock();
        runner.join();
        assertThatThrownBy(calls.then(returning, 1)::run).isInstanceOf(NativeCallException.class);
        assertThat(NativeMemory.string(log.address())).isEqualTo("aa");
        assertThat(lock.isLocked()).isFalse();
    }

    @Test
    void aMistakeIsRefusedWhenItIsRecorded() {
        assertThatIllegalArgumentException().isThrownBy(() -> RecordedCalls.NONE.then(append, 1));
    }

    private long[] note(char letter) {
        long offset = (letter - 'a') * 2L;
        letters.segment().setString(offset, String.valueOf(letter));
        return new long[] {log.address(), letters.address() + offset};
    }
}
