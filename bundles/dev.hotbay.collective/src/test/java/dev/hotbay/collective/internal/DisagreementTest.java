package dev.hotbay.collective.internal;

import static dev.hotbay.collective.ReduceOp.MAX;
import static dev.hotbay.collective.ReduceOp.SUM;
import static dev.hotbay.dlpack.DataType.FLOAT32;
import static dev.hotbay.dlpack.DataType.INT32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.shm.internal.ShmProvider;
import dev.hotbay.device.Tensor;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Ranks that make different calls all fail, with both sides in the message. */
@ParameterizedClass
@ValueSource(booleans = {true, false})
class DisagreementTest {
    private final Ranks ranks;

    DisagreementTest(boolean transportCompares) {
        ranks = new Ranks(Map.of(), transportCompares ? new ShmProvider(Map.of()) : Imitation.ofLibrary(_ -> true));
    }

    @AfterEach
    void close() throws Exception {
        ranks.close();
    }

    @Test
    void onTheCount() {
        for (int other : new int[] {8, 0, 100_000}) {
            assertAllFail(
                    2,
                    rank -> rank.allReduce(floats(rank.rank() == 0 ? 4 : other), SUM),
                    "of 4 float32",
                    "of " + other + " float32");
        }
    }

    @Test
    void onTheRoot() {
        assertAllFail(2, rank -> rank.broadcast(floats(4), rank.rank()), "root 0", "root 1");
    }

    @Test
    void onTheType() {
        assertAllFail(
                3,
                rank -> rank.allReduce(ranks.zeros(rank.rank() == 2 ? INT32 : FLOAT32, 4), SUM),
                "4 int32",
                "4 float32");
    }

    @Test
    void onTheReduction() {
        assertAllFail(3, rank -> rank.allReduce(floats(4), rank.rank() == 0 ? MAX : SUM), "(MAX)", "(SUM)");
    }

    @Test
    void onTheOperation() {
        assertAllFail(
                2,
                either(Communicator::barrier, rank -> rank.allGather(floats(1), floats(2))),
                "barrier",
                "all-gather");
    }

    @Test
    void onWhatIsSent() {
        assertAllFail(
                2,
                either(rank -> rank.send(floats(4), 1), rank -> rank.receive(floats(8), 0)),
                "send of 4",
                "receive of 8");
    }

    @Test
    void onWhetherToSendOrToReduce() {
        assertAllFail(
                2,
                either(rank -> rank.send(floats(4), 1), rank -> rank.allReduce(floats(4), SUM)),
                "send of 4",
                "rank 1 called all-");
    }

    @Test
    void onWhoSendsFirst() {
        assertAllFail(2, rank -> rank.send(floats(100_000), 1 - rank.rank()), "to rank 0", "to rank 1");
        assertAllFail(2, rank -> rank.receive(floats(4), 1 - rank.rank()), "from rank 0", "from rank 1");
    }

    private Tensor floats(int count) {
        return ranks.zeros(FLOAT32, count);
    }

    private static Consumer<Communicator> either(Consumer<Communicator> first, Consumer<Communicator> others) {
        return rank -> (rank.rank() == 0 ? first : others).accept(rank);
    }

    private void assertAllFail(int size, Consumer<Communicator> call, String... sides) {
        List<Communicator> group = ranks.form(size);
        for (Consumer<Communicator> attempt : List.of(call, Communicator::barrier)) {
            assertThat(Ranks.failures(group, attempt))
                    .allSatisfy(failure -> assertThat(failure)
                            .isInstanceOf(CollectiveException.class)
                            .hasMessageContainingAll(sides));
        }
    }
}
