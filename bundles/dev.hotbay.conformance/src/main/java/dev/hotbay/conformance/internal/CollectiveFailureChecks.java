package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectThrows;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.conformance.internal.Team.Rank;
import dev.hotbay.core.Completion;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;

/** A collective that cannot finish is an error: never a hang, and never a result. */
final class CollectiveFailureChecks {
    private static final Duration BRIEFLY = Duration.ofMillis(100);

    private CollectiveFailureChecks() {}

    static List<Check> all() {
        return List.of(
                Check.of("collective.unequal-counts-fail-on-every-rank", CollectiveFailureChecks::unequalCounts),
                Check.of("collective.absent-rank-times-out", trial -> withoutTheOthers(trial, false)),
                Check.of("collective.late-replay-is-aborted", trial -> withoutTheOthers(trial, true)));
    }

    /** Vendors do not compare calls, so ranks on an accelerator share it, which takes them through the host. */
    private static void unequalCounts(Trial trial) throws Exception {
        Consumer<Rank> part = rank -> {
            if (rank.onVendor()) {
                throw new Trial.Skipped("A vendor's transport does not compare the ranks' calls.");
            }
            Tensor data = rank.tensor(DataType.FLOAT32, rank.number() == 0 ? 4 : 8, i -> i);
            Runnable call = () -> rank.communicator().allReduce(data, ReduceOp.SUM);
            String message = String.valueOf(expectThrows("Unequal counts", CollectiveException.class, call)
                    .getMessage());
            expect(message.contains(" 4 float32") && message.contains(" 8 float32"), "The message is: " + message);
        };
        if (trial.service(Collectives.class).size() > 1) {
            Team.best(trial, part);
        } else {
            Team.threads(trial, Collections.nCopies(2, trial.device()), part);
        }
    }

    private static void withoutTheOthers(Trial trial, boolean replayed) throws Exception {
        List<Device> devices = Team.separateDevices(trial);
        if (devices.size() < 2) {
            throw new Trial.Skipped("It needs two devices.");
        }
        Team.threads(trial, devices, rank -> {
            if (replayed && !rank.onVendor()) {
                throw new Trial.Skipped("Only a vendor's transport can be captured.");
            }
            // Vendors connect on first use, which needs every rank.
            rank.communicator().allReduce(rank.ints(4, i -> i), ReduceOp.SUM);
            if (rank.number() == 0) {
                callAlone(rank, replayed);
            }
        });
        Team.threads(trial, devices, rank -> {
            Tensor data = rank.ints(1, _ -> 1);
            rank.communicator().allReduce(data, ReduceOp.SUM);
            rank.expect("An all-reduce after regrouping", data, _ -> rank.size());
        });
    }

    private static void callAlone(Rank rank, boolean replayed) {
        Communicator communicator = rank.communicator();
        DeviceStream stream = rank.stream();
        Tensor data = rank.ints(4, i -> i);
        communicator.setTimeout(BRIEFLY);
        Graph graph = null;
        if (replayed) {
            try (Capture capture = stream.beginCapture()) {
                communicator.allReduce(data, ReduceOp.SUM, stream);
                graph = rank.trial().own(capture.end());
            }
        }
        Completion end = graph == null ? communicator.allReduce(data, ReduceOp.SUM, stream) : graph.replay(stream);
        expectThrows(
                "Synchronising after a call that no other rank makes", WaitTimeoutException.class, stream::synchronize);
        expectThrows("Its completion", WaitTimeoutException.class, end::await);
        expectThrows("A later call", CollectiveException.class, communicator::barrier);
        expect(graph == null || !graph.isValid(), "The graph is still valid after the abort.");
    }
}
