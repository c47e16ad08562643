package dev.hotbay.collective.shm.internal;

import static dev.hotbay.collective.shm.internal.SegmentLayout.copy;

import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.Operation;

/**
 * The collectives that only move bytes, a slot at a time. Each takes at least one step, even for no bytes, so that the
 * ranks compare their calls.
 */
final class CopyCollectives {
    private final Lockstep steps;
    private final int rank;
    private final int ranks;
    private final int slotBytes;
    private final int pieceBytes;

    CopyCollectives(SegmentLayout layout, Lockstep steps, int rank) {
        this.steps = steps;
        this.rank = rank;
        this.ranks = layout.ranks;
        this.slotBytes = layout.slotBytes;
        this.pieceBytes = layout.pieceBytes();
    }

    void broadcast(Call call) {
        long at = 0;
        do {
            long length = Math.min(slotBytes, call.byteSize() - at);
            if (rank == call.peer()) {
                copy(call.send() + at, steps.nextSlot(), length);
            }
            steps.take(call);
            if (rank != call.peer()) {
                copy(steps.slot(call.peer()), call.receive() + at, length);
            }
            at += length;
        } while (at < call.byteSize());
    }

    /** Gather and all-gather. */
    void gather(Call call) {
        boolean toAll = call.operation() == Operation.ALL_GATHER;
        boolean receives = toAll || rank == call.peer();
        long at = 0;
        do {
            long length = Math.min(slotBytes, call.byteSize() - at);
            if (toAll || !receives) {
                copy(call.send() + at, steps.nextSlot(), length);
            }
            steps.take(call);
            for (int peer = 0; receives && peer < ranks; peer++) {
                long source = peer == rank ? call.send() + at : steps.slot(peer);
                copy(source, call.receive() + peer * call.byteSize() + at, length);
            }
            at += length;
        } while (at < call.byteSize());
    }

    void scatter(Call call) {
        long at = 0;
        do {
            long length = Math.min(pieceBytes, call.byteSize() - at);
            if (rank == call.peer()) {
                offerPieces(call, at, length);
            }
            steps.take(call);
            copy(pieceFrom(call.peer(), call, at), call.receive() + at, length);
            at += length;
        } while (at < call.byteSize());
    }

    void allToAll(Call call) {
        long at = 0;
        do {
            long length = Math.min(pieceBytes, call.byteSize() - at);
            offerPieces(call, at, length);
            steps.take(call);
            for (int peer = 0; peer < ranks; peer++) {
                copy(pieceFrom(peer, call, at), call.receive() + peer * call.byteSize() + at, length);
            }
            at += length;
        } while (at < call.byteSize());
    }

    /** Puts a piece of each other rank's part of the input in the next slot. */
    void offerPieces(Call call, long at, long length) {
        for (int peer = 0; peer < ranks; peer++) {
            if (peer != rank) {
                copy(call.send() + peer * call.byteSize() + at, steps.nextSlot() + (long) peer * pieceBytes, length);
            }
        }
    }

    /** Where the piece is that a rank offered to this one. */
    long pieceFrom(int peer, Call call, long at) {
        return peer == rank ? call.send() + rank * call.byteSize() + at : steps.slot(peer) + (long) rank * pieceBytes;
    }
}
