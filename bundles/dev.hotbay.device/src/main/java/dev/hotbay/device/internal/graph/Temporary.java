package dev.hotbay.device.internal.graph;

import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.memory.Allocation;
import dev.hotbay.device.internal.scope.OwnerScope;
import dev.hotbay.device.internal.stream.Recorder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Device memory that was allocated during a capture.
 *
 * <p>Each replay runs the work of a block's earlier users again, which would wipe out whatever a later one had there
 * beforehand. So a closed block is only <em>lent</em> at first. It is kept if the first use is recorded work that
 * overwrites all of it, and exchanged for a block of its own at any other first use, before its address is known.
 */
final class Temporary extends Allocation {
    private final Recorder capture;
    private final Temporaries temporaries;
    private volatile Temporaries.Backing backing;
    private Lease held;
    private boolean lent;

    /** Nothing but the capture's recorded work has touched it. */
    private boolean confined = true;

    private int handles;

    private Temporary(
            Recorder capture,
            Temporaries temporaries,
            OwnerScope scope,
            long bytes,
            Temporaries.Backing backing,
            Lease held) {
        super(backing.block().context(), backing.block().kind(), bytes, scope);
        this.capture = capture;
        this.temporaries = temporaries;
        this.backing = backing;
        this.held = held;
    }

    static Allocation allocate(Recorder capture, Temporaries temporaries, OwnerScope scope, long bytes) {
        Temporaries.Backing closed = bytes > 0 ? temporaries.takeClosed(bytes) : null;
        Temporaries.Backing backing = closed != null ? closed : temporaries.allocate(bytes);
        Lease held = closed != null
                ? Objects.requireNonNull(closed.kept()).share()
                : backing.block().firstLease();
        try {
            Temporary temporary = new Temporary(capture, temporaries, scope, bytes, backing, held);
            temporary.lent = closed != null;
            return temporary;
        } catch (RuntimeException | Error e) {
            held.close();
            throw e;
        }
    }

    @Override
    public long address() {
        return backing.block().address();
    }

    @Override
    public synchronized void place(@Nullable Object user, boolean overwritesAll) {
        boolean recorded = capture.equals(user);
        if (lent && !(recorded && overwritesAll)) {
            Temporaries.Backing own = temporaries.allocate(bytes());
            temporaries.offer(backing);
            held.close();
            backing = own;
            held = own.block().firstLease();
        }
        lent = false;
        confined &= recorded;
    }

    @Override
    protected synchronized void release() {
        held.close();
    }

    @Override
    protected Allocation storage() {
        return backing.block();
    }

    @Override
    protected synchronized Lease handleOpened() {
        Lease usage = Lease.of(this::handleClosed);
        handles++;
        return usage;
    }

    private synchronized void handleClosed() {
        if (--handles == 0 && confined) {
            confined = false; // A callback may yet make a view of it, whose closing must not offer it again.
            temporaries.offer(backing);
        }
    }
}
