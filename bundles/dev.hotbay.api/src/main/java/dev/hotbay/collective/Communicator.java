package dev.hotbay.collective;

import dev.hotbay.core.Completion;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * One rank's end of a set of ranks that exchange tensors.
 *
 * <p>Each operation comes in two forms. Without a stream it blocks, and does not wait for other work on any stream.
 * With one it runs in that stream's order, and holds its tensors until it is done. Any thread may call; calls run in
 * the order in which they were made, whatever their streams.
 *
 * <p>A call that fails after it has started (a rank died, ranks disagreed, it timed out or was interrupted) leaves its
 * result undefined and breaks the communicator: later calls fail at once. Close it and form another. Among several
 * ranks, so does a queued call that is skipped because its input failed.
 */
@ProviderType
public interface Communicator extends Operations, AutoCloseable {
    /**
     * The color of a rank that takes part in a {@link #split} but joins no group.
     *
     * @since 1.1
     */
    int NO_COLOR = -1;

    /** {@return the caller's rank, from 0} */
    int rank();

    /** {@return the number of ranks} */
    int size();

    /** {@return where this rank's tensors are} */
    Device device();

    /** {@return the path that the data takes, and why} */
    Route route();

    /**
     * Changes how long later calls wait for another rank.
     *
     * @param limit a positive time
     */
    void setTimeout(Duration limit);

    /**
     * Allocates a buffer that the other ranks read directly, which saves a copy in a large all-reduce. All ranks call
     * this together, with the same size. Where the route has no such memory, it is an ordinary buffer of the device.
     * The buffer may outlive the communicator.
     *
     * @param bytes the size of each rank's buffer
     * @return uninitialised memory, which the caller closes
     * @throws dev.hotbay.core.MemoryExhaustedException on every rank, if there is no room; the communicator stays usable
     */
    Buffer allocate(long bytes);

    /**
     * Forms a new communicator for each color, over the ranks that give it. All ranks call this together; it blocks.
     *
     * <p>A group starts with this communicator's device, time-out and required transport, and takes the best route among
     * its own ranks. After that the two are independent: they may be used at the same time and closed in either order.
     *
     * @param color the group to join, 0 or more; or {@link #NO_COLOR}
     * @param key orders the group's ranks; those with equal keys keep their order
     * @return this rank's group, which the caller closes; null exactly for {@link #NO_COLOR}
     * @throws CollectiveException on all ranks of a group that no transport can join; this communicator stays usable
     * @since 1.1
     */
    @Nullable
    Communicator split(int color, int key);

    /**
     * Runs several calls as one, and waits for them. All are checked before any starts. The sends and receives come
     * first and proceed together, so they cannot block each other; the other calls follow in their order.
     *
     * @param calls makes the calls on its argument, before it returns
     */
    void group(Consumer<Operations> calls);

    /**
     * Queues {@link #group(Consumer)}. Only a vendor's transport can be captured in a graph.
     *
     * @param stream the stream that orders the calls
     * @param calls makes the calls on its argument, before it returns
     * @return done when this rank's part is
     */
    Completion group(DeviceStream stream, Consumer<Operations> calls);

    /**
     * Queues {@link #allReduce(Tensor, ReduceOp)}.
     *
     * @param tensor this rank's input, and the result
     * @param op the reduction
     * @param stream the stream that orders the call
     * @return done when this rank's part is
     */
    default Completion allReduce(Tensor tensor, ReduceOp op, DeviceStream stream) {
        return group(stream, calls -> calls.allReduce(tensor, op));
    }

    /**
     * Queues {@link #allReduce(Tensor, Tensor, ReduceOp)}.
     *
     * @param send this rank's input
     * @param receive the result, as many elements; may be {@code send}
     * @param op the reduction
     * @param stream the stream that orders the call
     * @return done when this rank's part is
     */
    default Completion allReduce(Tensor send, Tensor receive, ReduceOp op, DeviceStream stream) {
        return group(stream, calls -> calls.allReduce(send, receive, op));
    }

    /**
     * Queues {@link #reduce(Tensor, Tensor, ReduceOp, int)}.
     *
     * @param send this rank's input
     * @param receive the result, as many elements; may be {@code send}; ignored except on the root
     * @param op the reduction
     * @param root the rank that gets the result
     * @param stream the stream that orders the call
     * @return done when this rank's part is
     */
    default Completion reduce(Tensor send, @Nullable Tensor receive, ReduceOp op, int root, DeviceStream stream) {
        return group(stream, calls -> calls.reduce(send, receive, op, root));
    }

    /**
     * Queues {@link #broadcast(Tensor, int)}.
     *
     * @param tensor read on the root, written elsewhere
     * @param root the rank that has the data
     * @param stream the stream that orders the call
     * @return done when this rank's part is
     */
    default Completion broadcast(Tensor tensor, int root, DeviceStream stream) {
        return group(stream, calls -> calls.broadcast(tensor, root));
    }

    /**
     * Queues {@link #allGather(Tensor, Tensor)}.
     *
     * @param send this rank's input; may be this rank's part of {@code receive}
     * @param receive one part for each rank
     * @param stream the stream that orders the call
     * @return done when this rank's part is
     */
    default Completion allGather(Tensor send, Tensor receive, DeviceStream stream) {
        return group(stream, calls -> calls.allGather(send, receive));
    }

    /**
     * Queues {@link #reduceScatter(Tensor, Tensor, ReduceOp)}.
     *
     * @param send one part for each rank
     * @param receive one part; may be this rank's part of {@code send}
     * @param op the reduction
     * @param stream the stream that orders the call
     * @return done when this rank's part is
     */
    default Completion reduceScatter(Tensor send, Tensor receive, ReduceOp op, DeviceStream stream) {
        return group(stream, calls -> calls.reduceScatter(send, receive, op));
    }

    /**
     * Queues {@link #gather(Tensor, Tensor, int)}.
     *
     * @param send this rank's input; may be the root's part of {@code receive}
     * @param receive one part for each rank; ignored except on the root
     * @param root the rank that gets the result
     * @param stream the stream that orders the call
     * @return done when this rank's part is
     */
    default Completion gather(Tensor send, @Nullable Tensor receive, int root, DeviceStream stream) {
        return group(stream, calls -> calls.gather(send, receive, root));
    }

    /**
     * Queues {@link #scatter(Tensor, Tensor, int)}.
     *
     * @param send one part for each rank; ignored except on the root
     * @param receive one part; may be the root's part of {@code send}
     * @param root the rank that has the data
     * @param stream the stream that orders the call
     * @return done when this rank's part is
     */
    default Completion scatter(@Nullable Tensor send, Tensor receive, int root, DeviceStream stream) {
        return group(stream, calls -> calls.scatter(send, receive, root));
    }

    /**
     * Queues {@link #allToAll(Tensor, Tensor)}.
     *
     * @param send one part for each rank
     * @param receive one part from each rank; may be {@code send}
     * @param stream the stream that orders the call
     * @return done when this rank's part is
     */
    default Completion allToAll(Tensor send, Tensor receive, DeviceStream stream) {
        return group(stream, calls -> calls.allToAll(send, receive));
    }

    /**
     * Queues {@link #send(Tensor, int)}.
     *
     * @param tensor the data
     * @param peer the rank that receives
     * @param stream the stream that orders the call
     * @return done when this rank's part is
     */
    default Completion send(Tensor tensor, int peer, DeviceStream stream) {
        return group(stream, calls -> calls.send(tensor, peer));
    }

    /**
     * Queues {@link #receive(Tensor, int)}.
     *
     * @param tensor the result, of the sender's type and count
     * @param peer the rank that sends
     * @param stream the stream that orders the call
     * @return done when this rank's part is
     */
    default Completion receive(Tensor tensor, int peer, DeviceStream stream) {
        return group(stream, calls -> calls.receive(tensor, peer));
    }

    /**
     * Queues {@link #barrier()}.
     *
     * @param stream the stream that orders the call
     * @return done when this rank's part is
     */
    default Completion barrier(DeviceStream stream) {
        return group(stream, Operations::barrier);
    }

    /** Fails the running and queued calls and all later ones, from any thread, and invalidates the graphs that hold it. */
    void abort();

    /** Refuses new calls, and does not block. Queued calls finish, and graphs that hold the communicator keep working. */
    @Override
    void close();

    /**
     * The path that a communicator's data takes.
     *
     * @param transport "shm", "mpi", "nccl", "rccl", "hccl", or "local" for a single rank that needs none
     * @param staged whether device tensors pass through pinned host memory
     * @param vectorized whether Hotbay reduces with the Vector API
     * @param reason why this path was taken, in a sentence
     */
    record Route(String transport, boolean staged, boolean vectorized, String reason) {}
}
