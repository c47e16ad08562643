package dev.hotbay.safetensors.internal.load;

import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.checkpoint.Progress;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.collective.Communicator;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.safetensors.internal.shard.Fingerprint;
import dev.hotbay.safetensors.internal.shard.Shards;
import dev.hotbay.safetensors.internal.transfer.TransferWindow;
import dev.hotbay.safetensors.internal.weights.LoadedWeights;
import dev.hotbay.safetensors.internal.weights.Origin;
import dev.hotbay.safetensors.internal.weights.Placement;
import dev.hotbay.safetensors.internal.weights.WeightsState;
import dev.hotbay.shared.text.Text;
import dev.hotbay.storage.Storage;
import java.nio.file.Path;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * A load in which each rank reads an equal part of the allocation, and one all-gather in place does the rest. The ranks
 * exchange statuses after each step, so that one's failure fails all of them at once instead of by a time-out.
 */
public final class SharedLoad implements AutoCloseable {
    private static final long OK = 0;
    private static final long BAD_INPUT = 1;
    private static final long FAILED = 2;
    private static final int HEADERS_WORD = 1;
    private static final int SAMPLES_WORD = 2;
    private static final int WORDS = 3;

    private final Path path;
    private final Communicator ranks;
    private final Tensor statuses;
    private Fingerprint fingerprint = Fingerprint.NONE;

    public SharedLoad(Path path, Communicator ranks) {
        this.path = path;
        this.ranks = ranks;
        this.statuses = ranks.device().allocate(DataType.INT64, ranks.size(), WORDS);
    }

    public Weights run(Storage storage, Progress progress) {
        try (Shards shards =
                reportingFailure(() -> Shards.open(storage, ranks.device().scope(), path))) {
            Placement placement = reportingFailure(() -> new Placement(shards.contents()));
            fingerprint = reportingFailure(() -> Fingerprint.of(shards.tensors()));
            shards.warnIfPartial();
            long share = Placement.align(Math.ceilDiv(placement.span(), ranks.size()));
            try (Buffer memory = reportingFailure(() -> ranks.device().allocate(share * ranks.size()));
                    var window = new TransferWindow(progress)) {
                agree();
                long from = share * ranks.rank();
                reportingFailure(() -> {
                    window.expect(IntStream.range(0, shards.contents().size())
                            .mapToLong(index -> placement.bytesBetween(index, from, from + share))
                            .sum());
                    Loader.readAsStored(shards, placement, memory, from, from + share, window);
                    return memory;
                });
                agree();
                try (Tensor parts = memory.tensor(DataType.UINT8, ranks.size(), share)) {
                    allGather(parts);
                }
                return new LoadedWeights(
                        path.toString(),
                        memory.slice(0, placement.span()),
                        placement,
                        new WeightsState(shards.metadata(), Origin.WHOLE),
                        window.route());
            }
        }
    }

    @Override
    public void close() {
        statuses.close();
    }

    /** Runs a step. If it fails, the others are told at their next {@link #agree()}. */
    private <T> T reportingFailure(Supplier<T> step) {
        try {
            return step.get();
        } catch (RuntimeException e) {
            try {
                exchange(e instanceof CheckpointException ? BAD_INPUT : FAILED);
            } catch (RuntimeException unreported) {
                e.addSuppressed(unreported);
            }
            throw e;
        }
    }

    private void agree() {
        long[] received = exchange(OK);
        String prefix = "Cannot load " + Text.printable(path.toString()) + ": rank ";
        for (int rank = 0; rank < ranks.size(); rank++) {
            long state = received[rank * WORDS];
            if (state != OK) {
                String message = prefix + rank + " failed to load its share. Its own error says why.";
                throw state == BAD_INPUT ? new CheckpointException(message) : new HotbayException(message);
            }
        }
        for (int rank = 1; rank < ranks.size(); rank++) {
            if (received[rank * WORDS + HEADERS_WORD] != received[HEADERS_WORD]) {
                throw new CheckpointException(
                        prefix + rank + " has other tensors than rank 0. Give all the same files.");
            }
            if (received[rank * WORDS + SAMPLES_WORD] != received[SAMPLES_WORD]) {
                throw new CheckpointException(prefix + rank
                        + " has another version of the model than rank 0: samples of their files differ."
                        + " Give all the same files.");
            }
        }
    }

    private long[] exchange(long state) {
        long[] words = new long[ranks.size() * WORDS];
        words[ranks.rank() * WORDS] = state;
        words[ranks.rank() * WORDS + HEADERS_WORD] = fingerprint.headers();
        words[ranks.rank() * WORDS + SAMPLES_WORD] = fingerprint.samples();
        statuses.write(words);
        allGather(statuses);
        return statuses.toLongArray();
    }

    private void allGather(Tensor rows) {
        try (Tensor own = rows.slice(0, ranks.rank(), ranks.rank() + 1L)) {
            ranks.allGather(own, rows);
        }
    }
}
