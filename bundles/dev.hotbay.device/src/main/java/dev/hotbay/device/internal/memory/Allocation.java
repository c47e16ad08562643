package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Lease;
import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.scope.OwnerScope;
import dev.hotbay.device.internal.scope.Reclaim;
import dev.hotbay.dlpack.DlDevice;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The bytes behind a buffer and all its views. It is its own first claim, and most never get another. */
public abstract class Allocation extends Claim {
    private static final DlDevice CPU = new DlDevice(DlDevice.CPU, 0);

    private final VendorContext context;
    private final MemoryKind kind;
    private final long bytes;

    /** Null until it is retained. Dropping its one claim then needs no lock. */
    private volatile @Nullable Claims claims;

    private volatile boolean secret;
    private volatile boolean seenByUnknownStreams;
    private volatile @Nullable Prerequisite readyAfter;
    private volatile @Nullable Consumers consumers;

    protected Allocation(VendorContext context, MemoryKind kind, long bytes, @Nullable OwnerScope scope) {
        super(scope);
        this.context = context;
        this.kind = kind;
        this.bytes = bytes;
        if (scope != null && scope.isIsolated()) {
            secret = true;
        }
    }

    /** Its first byte; 0 if it is empty, or was imported with a null pointer. */
    public abstract long address();

    /** Gives the bytes up. An error may cut it short, so it must bear being called again. */
    protected abstract void release();

    public final VendorContext context() {
        return context;
    }

    public final MemoryKind kind() {
        return kind;
    }

    public final long bytes() {
        return bytes;
    }

    /** The hold that it was made with, which its maker passes on to a handle or closes. */
    public final Lease firstLease() {
        return lease;
    }

    /** Whether a device's streams can reach it without the vendor staging it. */
    public final boolean isPageableFor(VendorContext device) {
        return kind == MemoryKind.HOST || (kind == MemoryKind.PINNED && context.link() != device.link());
    }

    /** The allocation whose identity stands for these bytes, which for a registration is another. */
    public Allocation root() {
        return this;
    }

    /** Whether an isolated scope has had it, so that it, and any copy on the way, must be cleared. */
    public final boolean isSecret() {
        return storage().secret;
    }

    public final void markSecret() {
        storage().secret = true;
    }

    /**
     * Says who is about to use its address. Only a capture's temporary cares, as it may not have a final one yet.
     *
     * @param capture the capture that records the use, or null for any other use
     * @param overwritesAll whether the use does not depend on what the bytes were
     */
    public void place(@Nullable Object capture, boolean overwritesAll) {}

    /**
     * What later use must wait for: an earlier owner's work, and what consumers have queued on their streams by now.
     *
     * @param stream the identity of the stream that will use it, which needs no wait for itself
     */
    public final List<Prerequisite> prerequisites(@Nullable Object stream) {
        Prerequisite earlier = earlierOwnersWork();
        Consumers known = root().consumers;
        if (earlier == null && known == null) {
            return List.of();
        }
        List<Prerequisite> all = known == null ? new ArrayList<>() : known.marks(stream);
        if (earlier != null) {
            all.add(earlier);
        }
        return all;
    }

    /**
     * Passes the bytes to a new allocation of that scope and size, if it can. The caller knows that only one stream's
     * queued work holds this one.
     *
     * @param last the newest of that work
     */
    public @Nullable Allocation passOn(OwnerScope scope, long size, Prerequisite last) {
        return null;
    }

    /** The holders of its lease that are the earlier owner's work, where a stream has reused it. */
    public int inheritedHolders() {
        return 0;
    }

    /** The allocation that owns the block and the charge. */
    protected Allocation storage() {
        return this;
    }

    /** Learns of a new handle on it, and may give a lease for that to close. */
    protected @Nullable Lease handleOpened() {
        return null;
    }

    /** Moves the charge. With {@code withinQuota} it throws, and changes nothing, if the scope has no room. */
    void chargeTo(OwnerScope scope, boolean withinQuota) {}

    /** False for an import whose pages are mapped read-only. The first answer may cost a system call. */
    boolean isWritable() {
        return true;
    }

    DlDevice dlpackDevice() {
        return switch (kind) {
            case DEVICE -> context.info().memory();
            case PINNED -> context.info().pinnedMemory();
            case HOST -> CPU;
        };
    }

    /** Runs a step that closes leases on behalf of a caller who asked for just that. */
    void closeExplicitly(Runnable step) {
        step.run();
    }

    final @Nullable Prerequisite earlierOwnersWork() {
        Prerequisite earlier = readyAfter;
        if (earlier != null && earlier.hasEnded()) {
            readyAfter = null;
            return null;
        }
        return earlier;
    }

    final void setEarlierOwnersWork(Prerequisite last) {
        readyAfter = last;
    }

    /** Whether it has only ever had its first claim and no known consumer's stream, so its lease counts all work. */
    final boolean hasOnlyFirstClaim() {
        return claims == null && consumers == null;
    }

    /** The same, and no DLPack consumer has had it at all. */
    final boolean isPrivate() {
        return hasOnlyFirstClaim() && !seenByUnknownStreams;
    }

    final boolean isSeenByUnknownStreams() {
        return seenByUnknownStreams;
    }

    final void markSeenByUnknownStreams() {
        Allocation storage = storage();
        if (!storage.seenByUnknownStreams) {
            storage.seenByUnknownStreams = true;
        }
    }

    final synchronized Consumers consumers() {
        Consumers known = consumers;
        if (known == null) {
            known = new Consumers();
            consumers = known;
        }
        return known;
    }

    @Override
    final Allocation allocation() {
        return this;
    }

    /** Adds a claim, which is charged from now on. The caller holds an earlier one, and no lock. */
    final Claim claimFor(OwnerScope scope) {
        Reclaim reclaim = new Reclaim();
        while (true) {
            try {
                return claims().add(scope);
            } catch (QuotaExceededException e) {
                if (!scope.relieveQuota(reclaim, storage().bytes)) {
                    throw e;
                }
            }
        }
    }

    /** Gives the charge to the latest open scope that has a claim, if there is one. */
    final void settleCharge() {
        Claims all = claims;
        if (all != null) {
            all.settleCharge();
        }
    }

    /** Drops the first claim. */
    @Override
    public final void run() {
        Claims all = claims;
        if (all == null) {
            release();
        } else {
            all.dropFirst();
        }
    }

    private synchronized Claims claims() {
        Claims all = claims;
        if (all == null) {
            all = new Claims(this);
            claims = all;
        }
        return all;
    }
}
