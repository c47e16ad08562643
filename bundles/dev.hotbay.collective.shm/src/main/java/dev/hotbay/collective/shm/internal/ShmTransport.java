package dev.hotbay.collective.shm.internal;

import static dev.hotbay.ffm.NativeMemory.ALL;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.HostTransport;
import dev.hotbay.collective.spi.HostTransport.SharedMemory;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.TransportHandle;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.shared.collective.CallSignature;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** One rank's end of a shared file. Whatever fails here is published, so that no other rank waits in vain. */
final class ShmTransport implements HostTransport {
    private static final Set<DataType> EXTRA_TYPES = Set.of(
            DataType.INT16,
            DataType.UINT16,
            DataType.BOOL,
            DataType.COMPLEX32,
            DataType.COMPLEX64,
            DataType.COMPLEX128);

    /** It changes with the handle's entries, the segment's layout, a call's signature or the steps that a call takes. */
    private static final String FORMAT = "shm/1";

    private final TransportHandle handle;
    private final Arena mapping;
    private final SharedAllocations allocations;
    private final SharedFile file;
    private final FileSharing sharing;
    private final int rank;
    private final int ranks;
    private final ReductionMode mode;
    private final PeerStatus peers;
    private final Lockstep steps;
    private final CopyCollectives copies;
    private final Reductions reductions;
    private final PointToPoint pointToPoint;

    /** Continues with the state that {@link #connect} made, in this revision or another. */
    ShmTransport(TransportHandle handle) {
        this.handle = handle.requireFormat(FORMAT);
        this.rank = handle.<Integer>get("rank");
        this.ranks = handle.<Integer>get("ranks");
        SegmentLayout layout = new SegmentLayout(handle.<Long>get("address"), ranks, handle.<Boolean>get("rotates"));
        this.mapping = handle.get("arena");
        this.file = new SharedFile(handle.<Integer>get("descriptor"));
        this.sharing = new FileSharing(handle.get("folder"), rank, handle.get("needsName"));
        this.mode = ReductionMode.choose(handle.<Boolean>get("vector"));
        this.allocations = new SharedAllocations(handle.get("allocations"), handle.get("allocated"), rank);
        this.peers = new PeerStatus(layout, file, rank, handle.get("publishing"));
        PeerWait wait = new PeerWait(peers, ranks);
        this.steps = new Lockstep(layout, wait, rank, handle.get("step"));
        this.copies = new CopyCollectives(layout, steps, rank);
        this.reductions = new Reductions(layout, steps, allocations, peers, mode, rank);
        this.pointToPoint = new PointToPoint(layout, steps, wait, rank);
    }

    /**
     * Maps a new segment, together with the other ranks.
     *
     * @param needsName whether the ranks cannot open each other's descriptors
     * @param rotates whether they all know the {@linkplain SegmentLayout rotating lines}
     */
    static ShmTransport connect(Roster roster, Path folder, boolean needsName, boolean rotates, boolean vector) {
        AtomicBoolean named = new AtomicBoolean(needsName);
        FileSharing.Mapping segment = new FileSharing(folder, roster.rank(), named)
                .share(SegmentLayout.bytesFor(roster.size(), rotates), roster::exchange);
        return new ShmTransport(new TransportHandle(
                FORMAT,
                Map.ofEntries(
                        Map.entry("rank", roster.rank()),
                        Map.entry("ranks", roster.size()),
                        Map.entry("address", segment.memory().address()),
                        Map.entry("rotates", rotates),
                        Map.entry("arena", segment.arena()),
                        Map.entry("descriptor", segment.file().descriptor()),
                        Map.entry("folder", folder),
                        Map.entry("needsName", named),
                        Map.entry("vector", vector),
                        Map.entry("allocations", new ArrayList<>()),
                        Map.entry("allocated", new AtomicInteger()),
                        Map.entry("publishing", new Object()),
                        Map.entry("step", new AtomicInteger()))));
    }

    @Override
    public Optional<TransportHandle> handOver() {
        return Optional.of(handle);
    }

    @Override
    public void run(Call call) {
        steps.begin(CallSignature.of(call), CallSignature.count(call));
        try {
            switch (call.operation()) {
                case ALL_REDUCE, REDUCE -> reductions.reduce(call);
                case REDUCE_SCATTER -> reductions.reduceScatter(call);
                case BROADCAST -> copies.broadcast(call);
                case ALL_GATHER, GATHER -> copies.gather(call);
                case SCATTER -> copies.scatter(call);
                case ALL_TO_ALL -> copies.allToAll(call);
                case BARRIER -> steps.take(call);
                case SEND, RECEIVE -> pointToPoint.run(List.of(call));
            }
        } catch (RuntimeException e) {
            throw published(e);
        }
    }

    @Override
    public void transfer(List<? extends Call> calls) {
        try {
            pointToPoint.run(calls);
        } catch (RuntimeException e) {
            throw published(e);
        }
    }

    @Override
    public Optional<SharedMemory> allocate(long bytes, Call call) {
        steps.begin(CallSignature.ALLOCATION, bytes);
        try {
            steps.take(call);
            long total = Math.multiplyExact(SharedAllocations.stride(bytes), ranks);
            FileSharing.Mapping memory = sharing.share(total, message -> exchange(message, call));
            memory.file().close();
            return Optional.of(allocations.add(memory, bytes));
        } catch (MemoryExhaustedException e) {
            throw e;
        } catch (RuntimeException e) {
            throw published(e);
        }
    }

    @Override
    public Set<DataType> extraReductionTypes() {
        return EXTRA_TYPES;
    }

    @Override
    public boolean checksAgreement() {
        return true;
    }

    @Override
    public boolean isVectorized() {
        return mode == ReductionMode.VECTOR;
    }

    @Override
    public String notice() {
        return mode.notice();
    }

    @Override
    public void abort() {
        peers.publish(new CollectiveException("The communicator was aborted."));
    }

    @Override
    public void close() {
        peers.leave();
        mapping.close();
        file.close();
    }

    private List<String> exchange(String message, Call call) {
        ALL.setString(steps.nextSlot(), message);
        steps.take(call);
        List<String> messages = new ArrayList<>();
        for (int peer = 0; peer < ranks; peer++) {
            messages.add(ALL.getString(steps.slot(peer)));
        }
        return messages;
    }

    private RuntimeException published(RuntimeException failure) {
        peers.publish(failure);
        return failure;
    }
}
