package dev.hotbay.safetensors.internal;

import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.checkpoint.Progress;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.collective.Communicator;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.shared.text.Text;
import dev.hotbay.storage.Storage;
import java.nio.file.Path;
import java.util.function.Supplier;

/**
 * A load in which each rank reads an equal part of the allocation, and one all-gather in place does the rest. The ranks
 * compare notes after each step, so that one's failure fails all of them at once instead of by a time-out.
 */
final class SharedLoad implements AutoCloseable {
    private static final long FINE = 0;
    private static final long BAD_INPUT = 1;
    private static final long FAILED = 2;
    private static final int WORDS = 2;

    private final Path path;
    private final Communicator ranks;
    private final Tensor notes;
    private long fingerprint;

    SharedLoad(Path path, Communicator ranks) {
        this.path = path;
        this.ranks = ranks;
        this.notes = ranks.device().allocate(DataType.INT64, ranks.size(), WORDS);
    }

    Weights run(Storage storage, Progress progress) {
        try (Shards shards = telling(() -> Shards.open(storage, ranks.device().scope(), path))) {
            Placement placement = telling(() -> new Placement(shards.tensors()));
            fingerprint = placement.fingerprint();
            long share = Placement.align(Math.ceilDiv(placement.span(), ranks.size()));
            try (Buffer memory = telling(() -> ranks.device().allocate(share * ranks.size()));
                    var inFlight = new InFlight(progress)) {
                agree();
                long from = share * ranks.rank();
                telling(() -> {
                    placement.read(shards.tensors(), memory, from, from + share, inFlight);
                    return memory;
                });
                agree();
                try (Tensor parts = memory.tensor(DataType.UINT8, ranks.size(), share)) {
                    allGather(parts);
                }
                return new Loaded(memory.slice(0, placement.span()), placement, shards.metadata(), inFlight.route());
            }
        }
    }

    @Override
    public void close() {
        notes.close();
    }

    /** Runs a step. If it fails, the others are told at their next {@link #agree()}. */
    private <T> T telling(Supplier<T> step) {
        try {
            return step.get();
        } catch (RuntimeException e) {
            try {
                exchange(e instanceof CheckpointException ? BAD_INPUT : FAILED);
            } catch (RuntimeException untold) {
                e.addSuppressed(untold);
            }
            throw e;
        }
    }

    private void agree() {
        long[] heard = exchange(FINE);
        String prefix = "Cannot load " + Text.printable(path.toString()) + ": rank ";
        for (int rank = 0; rank < ranks.size(); rank++) {
            long state = heard[rank * WORDS];
            if (state != FINE) {
                String message = prefix + rank + " failed to load its share. Its own error says why.";
                throw state == BAD_INPUT ? new CheckpointException(message) : new HotbayException(message);
            }
        }
        for (int rank = 1; rank < ranks.size(); rank++) {
            if (heard[rank * WORDS + 1] != heard[1]) {
                throw new CheckpointException(
                        prefix + rank + " has other tensors than rank 0. Give all the same files.");
            }
        }
    }

    private long[] exchange(long state) {
        long[] words = new long[ranks.size() * WORDS];
        words[ranks.rank() * WORDS] = state;
        words[ranks.rank() * WORDS + 1] = fingerprint;
        notes.write(words);
        allGather(notes);
        return notes.toLongArray();
    }

    private void allGather(Tensor rows) {
        try (Tensor own = rows.slice(0, ranks.rank(), ranks.rank() + 1L)) {
            ranks.allGather(own, rows);
        }
    }
}
