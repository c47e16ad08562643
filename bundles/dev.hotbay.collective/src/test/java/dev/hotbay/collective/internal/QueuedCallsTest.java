package dev.hotbay.collective.internal;

import static dev.hotbay.collective.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;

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

    private final Ranks ranks;
    private final CompletableFuture<Void> gate = new CompletableFuture<>();

    QueuedCallsTest(boolean vendor) {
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

    private DeviceStream stream() {
        return ranks.own(ranks.device.newStream());
    }
}
