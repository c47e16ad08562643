package dev.hotbay.collective.internal;

import static dev.hotbay.collective.ReduceOp.AVG;
import static dev.hotbay.collective.ReduceOp.MAX;
import static dev.hotbay.collective.ReduceOp.MIN;
import static dev.hotbay.collective.ReduceOp.PRODUCT;
import static dev.hotbay.collective.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.shm.internal.ShmProvider;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Bools, complex numbers and permuted tensors, on transports that know them and on those that do not. */
@ParameterizedClass
@ValueSource(strings = {"shm", "library", "vendor", "vendor without reductions"})
class TypesAndLayoutsTest {
    private static final long[] SHAPE = {2, 3, 2, 2};
    private static final long[] CHANNELS_LAST = {12, 1, 6, 3};
    private static final long[] COLUMN_MAJOR = {1, 2, 6, 12};

    private final String transport;
    private final Set<DataType> reducedByTransport = ConcurrentHashMap.newKeySet();
    private final Ranks ranks;

    TypesAndLayoutsTest(String transport) {
        this.transport = transport;
        Predicate<Call> everything = call -> {
            if (call.operation().reduces()) {
                reducedByTransport.add(call.dataType());
            }
            return true;
        };
        ranks = new Ranks(
                Map.of(),
                switch (transport) {
                    case "shm" -> new ShmProvider(Map.of());
                    case "library" -> Imitation.ofLibrary(everything);
                    case "vendor" -> Imitation.ofVendor(everything);
                    default -> Imitation.ofVendor(call -> !call.operation().reduces());
                });
    }

    @AfterEach
    void transportSawNoTypeThatItDidNotOptInTo() throws Exception {
        ranks.close();
        assertThat(reducedByTransport).isSubsetOf(DataType.UINT8, DataType.INT32, DataType.FLOAT32, DataType.FLOAT64);
    }

    @Test
    void boolsReduceAsOrAndAnd() {
        Ranks.all(ranks.form(2), rank -> {
            for (ReduceOp op : List.of(SUM, MAX, PRODUCT, MIN)) {
                Tensor flags = ranks.zeros(DataType.BOOL, 4);
                flags.write(rank.rank() == 0 ? new byte[] {0, 0, 1, 1} : new byte[] {0, 1, 0, 1});
                rank.allReduce(flags, op);
                assertThat(flags.toByteArray())
                        .isEqualTo(op == SUM || op == MAX ? new byte[] {0, 1, 1, 1} : new byte[] {0, 0, 0, 1});
            }
        });
    }

    @Test
    void sixteenBitSumsWrapWithoutCarryingIntoTheNextElement() {
        Ranks.all(ranks.form(2), rank -> {
            Tensor bits = ranks.ints(rank.rank() == 0 ? 0x0001_FFFF : 0x7FFF_0003);
            rank.allReduce(ranks.own(ranks.own(bits.asBuffer()).tensor(DataType.INT16, 2)), SUM);
            assertThat(bits.toIntArray()).containsExactly(0x8000_0002);
        });
    }

    @Test
    void complexNumbersAreSummedAndAveragedAndHaveNoOrder() {
        Ranks.all(ranks.form(2), rank -> {
            Buffer single = ranks.own(ranks.device.allocate(16));
            single.write(rank.rank() == 0 ? new float[] {1, 2, 3, 4} : new float[] {10, -20, 30, -40});
            Tensor pair = ranks.own(single.tensor(DataType.COMPLEX64, 2));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> rank.allReduce(pair, MAX))
                    .withMessageContaining("SUM or AVG");
            rank.allReduce(pair, SUM);
            assertThat(single.toFloatArray()).containsExactly(11, -18, 33, -36);

            Buffer all = ranks.own(ranks.device.allocate(32));
            Buffer part = ranks.own(ranks.device.allocate(16));
            all.write(rank.rank() == 0 ? new double[] {1, 2, 3, 4} : new double[] {3, 4, 5, 6});
            rank.reduceScatter(
                    ranks.own(all.tensor(DataType.COMPLEX128, 2)), ranks.own(part.tensor(DataType.COMPLEX128, 1)), AVG);
            assertThat(part.toDoubleArray()).containsExactly(2 + 2 * rank.rank(), 3 + 2 * rank.rank());
        });
    }

    @Test
    void channelsLastTensorsAreBroadcastReducedAndSent() {
        Ranks.all(ranks.form(2), rank -> {
            DeviceStream stream = ranks.own(ranks.device.newStream());
            Tensor image = image(CHANNELS_LAST, rank.rank() + 1);
            rank.broadcast(image, 1);
            assertThat(image.toIntArray()).isEqualTo(multiples(2));

            Tensor sum = image(CHANNELS_LAST, 0);
            rank.allReduce(image, sum, SUM, stream).await();
            assertThat(sum.toIntArray()).isEqualTo(multiples(4));

            Tensor plain = ranks.ints(rank.rank());
            if (rank.rank() == 0) {
                rank.group(calls -> List.of(sum, plain, image).forEach(tensor -> calls.send(tensor, 1)));
            } else {
                Tensor last = image(CHANNELS_LAST, 0);
                List.of(image, plain, last).forEach(tensor -> rank.receive(tensor, 0));
                assertThat(List.of(image.toIntArray(), plain.toIntArray(), last.toIntArray()))
                        .containsExactly(multiples(4), new int[] {0}, multiples(2));
            }
        });
    }

    @Test
    void ranksWithOtherPermutationsFailBeforeAnyElementMoves() {
        List<Tensor> images = List.of(image(CHANNELS_LAST, 1), image(COLUMN_MAJOR, 2));
        assertThat(Ranks.failures(ranks.form(2), rank -> rank.broadcast(images.get(rank.rank()), 0)))
                .allSatisfy(failure -> assertThat(failure)
                        .isInstanceOf(CollectiveException.class)
                        .hasMessageContaining("order of axes"));
        assertThat(images.getLast().toIntArray()).isEqualTo(multiples(2));
    }

    @Test
    void receiverWithAnotherPermutationFails() {
        List<Communicator> pair = ranks.form(2);
        pair.getFirst().send(image(CHANNELS_LAST, 1), 1, ranks.own(ranks.device.newStream()));
        assertThatThrownBy(() -> pair.getLast().receive(image(COLUMN_MAJOR, 0), 0))
                .hasMessageContainingAll("order of axes", "rank 0");
    }

    @Test
    void permutedAndRowMajorRanksDisagreeWhereCallsAreCompared() {
        assumeFalse(transport.startsWith("vendor"));
        assertThat(Ranks.failures(
                        ranks.form(2),
                        rank -> rank.broadcast(
                                rank.rank() == 0 ? image(CHANNELS_LAST, 1) : ranks.ints(multiples(0)), 0)))
                .allSatisfy(
                        failure -> assertThat(failure).hasMessageContainingAll("permuted tensor", "broadcast of 24"));
    }

    @Test
    void permutationsThatCannotWorkAreRefusedWithoutHarm() {
        Ranks.all(ranks.form(2), rank -> {
            Tensor image = image(CHANNELS_LAST, 1);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> rank.allReduce(image, ranks.ints(multiples(0)), SUM))
                    .withMessageContaining("permute both alike");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> rank.allToAll(image, image))
                    .withMessageContaining("contiguous");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> rank.broadcast(image(new long[] {0, 1, 6, 3}), 0))
                    .withMessageContaining("contiguous");
            DeviceStream stream = ranks.own(ranks.device.newStream());
            try (Capture _ = stream.beginCapture()) {
                assertThatIllegalStateException()
                        .isThrownBy(() -> rank.broadcast(image, 0, stream))
                        .withMessageContaining("cannot be captured");
            }
            rank.barrier();
        });
    }

    private Tensor image(long[] strides, int factor) {
        Tensor image = image(strides);
        image.write(multiples(factor));
        return image;
    }

    private Tensor image(long[] strides) {
        Buffer memory = ranks.own(ranks.device.allocate(24 * Integer.BYTES));
        return ranks.own(memory.tensor(0, Layout.strided(DataType.INT32, SHAPE, strides)));
    }

    private static int[] multiples(int factor) {
        return IntStream.range(0, 24).map(i -> i * factor).toArray();
    }
}
