package dev.hotbay.collective.internal.bootstrap;

import dev.hotbay.collective.internal.call.CheckedCall;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.HostTransport;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.ffm.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * Some of the ranks of an MPI transport that cannot split. It has a connection of the whole world to itself, and makes
 * each collective of sends and receives between the members.
 */
final class SubgroupTransport implements HostTransport {
    private final HostTransport world;
    private final List<Integer> members;
    private final int rank;

    /** @param members the group's ranks in the world, in their new order */
    SubgroupTransport(HostTransport world, List<Integer> members, int rank) {
        this.world = world;
        this.members = members;
        this.rank = rank;
    }

    @Override
    public boolean supports(Call call) {
        return !call.operation().reduces();
    }

    @Override
    @SuppressWarnings("MustBeClosedChecker") // The arena stays open if the call fails, as MPI may still read there.
    public void run(Call call) {
        if (call.operation() != Operation.ALL_TO_ALL || call.send() != call.receive()) {
            exchange(call, call.send());
            return;
        }
        Arena arena = Arena.ofConfined();
        MemorySegment input = arena.allocate(call.byteSize() * members.size());
        copy(call.send(), input.address(), input.byteSize());
        exchange(call, input.address());
        input.fill((byte) 0); // It may hold an isolated scope's bytes.
        arena.close();
    }

    @Override
    public void transfer(List<? extends Call> transfers) {
        world.transfer(transfers.stream().map(this::inWorld).toList());
    }

    @Override
    public boolean cancels() {
        return world.cancels();
    }

    @Override
    public String notice() {
        return "Its collectives are made of sends and receives, as this revision of the transport cannot split.";
    }

    @Override
    public void abort() {
        world.abort();
    }

    @Override
    public void close() {
        world.close();
    }

    private void exchange(Call call, long input) {
        Operation operation = call.operation();
        long bytes = call.byteSize();
        long sendStride = operation == Operation.SCATTER || operation == Operation.ALL_TO_ALL ? bytes : 0;
        long receiveStride = operation == Operation.SCATTER || operation == Operation.BROADCAST ? 0 : bytes;
        List<Call> transfers = new ArrayList<>();
        for (int peer = 0; peer < members.size(); peer++) {
            long from = input + peer * sendStride;
            long to = call.receive() + peer * receiveStride;
            if (peer != rank && flows(call, rank, peer)) {
                transfers.add(CheckedCall.ofBytes(Operation.SEND, from, 0, bytes, peer, call.timeout()));
            }
            if (peer != rank && flows(call, peer, rank)) {
                transfers.add(CheckedCall.ofBytes(Operation.RECEIVE, 0, to, bytes, peer, call.timeout()));
            }
            if (peer == rank && flows(call, rank, rank) && from != to) {
                copy(from, to, bytes);
            }
        }
        if (!transfers.isEmpty()) {
            transfer(transfers);
        }
    }

    private static boolean flows(Call call, int sender, int receiver) {
        return switch (call.operation()) {
            case BROADCAST, SCATTER -> sender == call.peer();
            case GATHER -> receiver == call.peer();
            default -> true;
        };
    }

    private Call inWorld(Call transfer) {
        CheckedCall call = new CheckedCall();
        call.setKind(
                transfer.operation(),
                transfer.dataType(),
                transfer.reduction(),
                members.get(transfer.peer()),
                transfer.timeout());
        call.setMemory(transfer.send(), transfer.receive(), transfer.count(), transfer.byteSize());
        return call;
    }

    private static void copy(long source, long target, long bytes) {
        MemorySegment.copy(NativeMemory.ALL, source, NativeMemory.ALL, target, bytes);
    }
}
