package dev.hotbay.collective.shm.internal;

import static dev.hotbay.collective.shm.internal.SegmentLayout.copy;

import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.shared.collective.ElementType;
import dev.hotbay.shared.collective.Reducer;
import org.jspecify.annotations.Nullable;

/**
 * The collectives that combine elements. A small message takes one step, in which every rank reduces all of it. A large
 * one is split, so that each rank reduces a share and hands it to the others.
 */
final class Reductions {
    /** What a rank reduces in place before it passes it on, while that is still in its cache. */
    private static final int PIECE_BYTES = 16 << 10;
    /** How much it does so between two steps, which is where a failure shows. */
    private static final int DIRECT_SHARE_BYTES = 8 << 20;

    private static final int INLINE_REGION = 0;
    private static final int INLINE_SEND = 8;
    private static final int INLINE_RECEIVE = 16;

    private final Lockstep steps;
    private final CopyCollectives copies;
    private final SharedAllocations allocations;
    private final PeerStatus peers;
    private final ReductionMode mode;
    private final int rank;
    private final int ranks;
    private final int pieceBytes;
    private final long oneStepBytes;
    private final long[] sends;
    private final long[] receives;
    private @Nullable Reducer lazyReducer;

    Reductions(
            SegmentLayout layout,
            Lockstep steps,
            SharedAllocations allocations,
            PeerStatus peers,
            ReductionMode mode,
            int rank) {
        this.steps = steps;
        this.copies = new CopyCollectives(layout, steps, rank);
        this.allocations = allocations;
        this.peers = peers;
        this.mode = mode;
        this.rank = rank;
        this.ranks = layout.ranks;
        this.pieceBytes = layout.pieceBytes();
        this.oneStepBytes = layout.mailboxBytes;
        this.sends = new long[ranks];
        this.receives = new long[ranks];
    }

    /** Reduce and all-reduce. */
    void reduce(Call call) {
        ElementType element = ElementType.of(call.dataType(), call.reduction());
        boolean toAll = call.operation() == Operation.ALL_REDUCE;
        boolean wanted = toAll || rank == call.peer();
        if (call.byteSize() <= oneStepBytes) {
            inOneStep(call, element, wanted);
        } else if (toAll && findSharedBuffers(call)) {
            directly(call, element);
        } else {
            inShares(call, element, wanted);
        }
    }

    void reduceScatter(Call call) {
        Reducer reducer = reducer();
        ElementType element = ElementType.of(call.dataType(), call.reduction());
        long at = 0;
        do {
            int length = (int) Math.min(pieceBytes, call.byteSize() - at);
            copies.offerPieces(call, at, length);
            steps.take(call);
            for (int peer = 0; peer < ranks; peer++) {
                reducer.input(peer, copies.pieceFrom(peer, call, at));
            }
            reducer.reduce(element, call.reduction(), call.receive() + at, length);
            at += length;
        } while (at < call.byteSize());
    }

    private void inOneStep(Call call, ElementType element, boolean wanted) {
        Reducer reducer = reducer();
        int bytes = (int) call.byteSize();
        boolean fitsInline = bytes <= Lockstep.INLINE_BYTES;
        copy(call.send(), fitsInline ? steps.nextInline() : steps.nextMailbox(), bytes);
        steps.take(call);
        if (wanted) {
            for (int peer = 0; peer < ranks; peer++) {
                reducer.input(peer, fitsInline ? steps.inline(peer) : steps.mailbox(peer));
            }
            reducer.input(rank, call.send());
            reducer.reduce(element, call.reduction(), call.receive(), bytes);
        }
    }

    /**
     * A reduce-scatter and then an all-gather, for each slot's worth. A share's result goes back in the cache lines that
     * its inputs came in, which the processor has just fetched, and so can write at little cost. A rank thus reads its slot
     * a step later than usual, which is safe as only that rank fills it again.
     */
    private void inShares(Call call, ElementType element, boolean wanted) {
        for (long at = 0; at < call.byteSize(); at += (long) pieceBytes * ranks) {
            long length = Math.min((long) pieceBytes * ranks, call.byteSize() - at);
            long from = shareStart(rank, length);
            long to = shareStart(rank + 1, length);
            long slot = steps.nextSlot();
            copyAround(call.send() + at, slot, from, to, length);
            steps.take(call);
            for (long piece = from; piece < to; piece += PIECE_BYTES) {
                reduceInSlots(call, element, at, piece, (int) Math.min(PIECE_BYTES, to - piece));
            }
            steps.take(call);
            if (wanted) {
                copyAround(slot, call.receive() + at, from, to, length);
            }
        }
    }

    private void reduceInSlots(Call call, ElementType element, long at, long piece, int bytes) {
        Reducer reducer = reducer();
        for (int peer = 0; peer < ranks; peer++) {
            reducer.input(peer, (peer == rank ? call.send() + at : steps.slot(peer)) + piece);
        }
        boolean toAll = call.operation() == Operation.ALL_REDUCE;
        long result = (toAll || rank == call.peer() ? call.receive() + at : steps.slot(call.peer())) + piece;
        reducer.reduce(element, call.reduction(), result, bytes);
        for (int peer = 0; toAll && peer < ranks; peer++) {
            if (peer != rank) {
                copy(result, steps.slot(peer) + piece, bytes);
            }
        }
    }

    /** Copies all but this rank's share. */
    private static void copyAround(long source, long target, long from, long to, long length) {
        copy(source, target, from);
        copy(source + to, target + to, length - to);
    }

    /** Finds out, in one step, whether all ranks use buffers of one shared allocation, and where those are. */
    private boolean findSharedBuffers(Call call) {
        if (!allocations.everAllocated()) {
            return false;
        }
        int input = allocations.holding(call.send(), call.byteSize());
        int result = allocations.holding(call.receive(), call.byteSize());
        if (input < 0 || result < 0) {
            SegmentLayout.set(steps.nextInline() + INLINE_REGION, 0);
            steps.take(call);
            return false;
        }
        long key = (long) allocations.number(input) << Integer.SIZE | allocations.number(result);
        SegmentLayout.set(steps.nextInline() + INLINE_REGION, key);
        SegmentLayout.set(steps.nextInline() + INLINE_SEND, call.send() - allocations.base(input));
        SegmentLayout.set(steps.nextInline() + INLINE_RECEIVE, call.receive() - allocations.base(result));
        steps.take(call);
        for (int peer = 0; peer < ranks; peer++) {
            if (SegmentLayout.get(steps.inline(peer) + INLINE_REGION) != key) {
                return false;
            }
            sends[peer] = allocations.base(input) + SegmentLayout.get(steps.inline(peer) + INLINE_SEND);
            receives[peer] = allocations.base(result) + SegmentLayout.get(steps.inline(peer) + INLINE_RECEIVE);
        }
        return true;
    }

    /** Each rank reads its share from all inputs, and writes it to all results. */
    private void directly(Call call, ElementType element) {
        for (long at = 0; at < call.byteSize(); at += (long) DIRECT_SHARE_BYTES * ranks) {
            long length = Math.min((long) DIRECT_SHARE_BYTES * ranks, call.byteSize() - at);
            long end = at + shareStart(rank + 1, length);
            for (long piece = at + shareStart(rank, length); piece < end; piece += PIECE_BYTES) {
                reducePiece(call, element, piece, (int) Math.min(PIECE_BYTES, end - piece));
            }
            steps.take(call);
        }
        // A rank that gave up during the last step has its buffer back, and may have changed it under a slower one.
        RuntimeException failure = peers.failure();
        if (failure != null) {
            throw failure;
        }
    }

    private void reducePiece(Call call, ElementType element, long at, int bytes) {
        Reducer reducer = reducer();
        for (int peer = 0; peer < ranks; peer++) {
            reducer.input(peer, sends[peer] + at);
        }
        reducer.reduce(element, call.reduction(), receives[rank] + at, bytes);
        for (int peer = 0; peer < ranks; peer++) {
            copy(receives[rank] + at, receives[peer] + at, bytes);
        }
    }

    /** Loading the Vector API takes a while, which ranks that never reduce are spared. */
    private Reducer reducer() {
        if (lazyReducer == null) {
            lazyReducer = new Reducer(mode.kernels(), ranks);
        }
        return lazyReducer;
    }

    /** Splits a length evenly, at cache lines. */
    private long shareStart(int peer, long length) {
        return Math.min(length, peer * (Math.ceilDiv(length, 64L * ranks) * 64));
    }
}
