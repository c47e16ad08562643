package dev.hotbay.collective.internal;

import static dev.hotbay.collective.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.shm.internal.ShmProvider;
import dev.hotbay.core.Completion;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Queued calls beside stream-ordered allocation, and beside work that fails. */
@ParameterizedClass
@ValueSource(booleans = {false, true})
class QueuedCallsTest {

    private static final RuntimeException READ_FAILED = new IllegalStateException("The read failed.");

    private final boolean vendor;
    private final Ranks ranks;
    private final CompletableFuture<Void> gate = new CompletableFuture<>();

    QueuedCallsTest(boolean vendor) {
        this.vendor = vendor;
        ranks = new Ranks(
                Map.of(), vendor ? Imitation.ofVendor(call -> !call.operation().reduces()) : new ShmProvider(Map.of()));
    }

    @AfterEach
    void close() throws Exception {
        gate.complete(null);
        ranks.close();
    }

    @Test
    void callOnABlockThatItsStreamReusedReturnsWhileTheStreamIsHeldUp() {
        for (int size = 1; size <= 2; size++) {
            CompletableFuture<Void> held = new CompletableFuture<>();
            int ranksInAll = size;
            Ranks.all(ranks.form(size), rank -> {
                DeviceStream stream = stream();
                long address;
                try (Buffer earlier = stream.allocate(4096)) {
                    address = earlier.address();
                    stream.enqueueHost(
                            List.of(), () -> CompletableFuture.anyOf(held, gate).join());
                    stream.fill(earlier, (byte) 9);
                }
                Buffer reused = ranks.own(stream.allocate(4096));
                Tensor data = ranks.own(reused.tensor(DataType.UINT8, 4096));
                stream.fill(data, (byte) 1);
                rank.allReduce(data, SUM, stream);
                Completion end = rank.allToAll(data, data, stream);
                assertThat(reused.address()).isEqualTo(address);
                held.complete(null);
                end.await();
                assertThat(data.toByteArray()).containsOnly(ranksInAll);
            });
        }
    }

    @Test
    void skippedCallFailsTheOtherRanksAtOnceAndTheNextDoesNotTakeItsPlace() {
        List<Communicator> pair = ranks.form(2);
        DeviceStream stream = stream();
        Tensor unread = ranks.ints(1);
        failToWrite(unread, stream);
        Completion skipped = pair.getFirst().allReduce(unread, SUM, stream);
        Completion next = pair.getFirst().allReduce(ranks.ints(100), SUM, stream);
        gate.complete(null);

        Tensor theirs = ranks.ints(2);
        Throwable failure = catchThrowable(() -> pair.getLast().allReduce(theirs, SUM));
        assertThatThrownBy(skipped::await).isSameAs(READ_FAILED);
        assertThatThrownBy(next::await).hasMessageContaining("The read failed");
        // The imitated vendor ends aborted work as if all were well, and leaves no notice.
        if (!vendor) {
            assertThat(failure).hasMessageContaining("Rank 0 gave up");
            assertThat(theirs.toIntArray()).containsExactly(2);
        }
        assertThat(theirs.toIntArray()[0]).isNotEqualTo(102);
    }

    @Test
    void failureSpreadsNeitherToAnOverwrittenResultNorToAnInput() {
        List<Communicator> pair = ranks.form(2);
        DeviceStream stream = stream();
        Tensor result = ranks.ints(0);
        Tensor input = ranks.ints(1);
        Tensor copy = ranks.ints(0);
        failToWrite(result, stream);
        pair.getFirst().allReduce(input, result, SUM, stream);
        Completion copied = stream.copy(result, copy);
        gate.complete(null);
        pair.getLast().allReduce(ranks.ints(2), SUM);
        copied.await();
        assertThat(copy.toIntArray()).containsExactly(3);

        CompletableFuture<Void> held = new CompletableFuture<>();
        stream.enqueueHost(List.of(), held::join);
        pair.getFirst().allReduce(input, result, SUM, stream);
        Completion fromInput = stream.copy(input, copy);
        Completion fromResult = stream.copy(result, ranks.ints(0));
        pair.getFirst().abort();
        held.complete(null);
        fromInput.await();
        assertThatThrownBy(fromResult::await).hasMessageContaining("aborted");
    }

    @Test
    void singleRankGoesOnAfterASkippedCall() {
        Communicator alone = ranks.form(1).getFirst();
        DeviceStream stream = stream();
        Tensor unread = ranks.ints(1);
        Tensor result = ranks.ints(0);
        failToWrite(unread, stream);
        Completion skipped = alone.allReduce(unread, SUM, stream);
        gate.complete(null);
        alone.allReduce(ranks.ints(5), result, SUM);
        assertThat(result.toIntArray()).containsExactly(5);
        // The blocking call waited for the skipped one, but has not taken its failure for seen.
        assertThatThrownBy(stream.copy(unread, result)::await).isSameAs(READ_FAILED);
        assertThatThrownBy(skipped::await).isSameAs(READ_FAILED);
    }

    private void failToWrite(Tensor target, DeviceStream stream) {
        stream.enqueueHost(List.of(target.forWriting()), () -> {
            gate.join();
            throw READ_FAILED;
        });
    }

    private DeviceStream stream() {
        return ranks.own(ranks.device.newStream());
    }
}
