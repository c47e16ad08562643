package dev.hotbay.collective;

import dev.hotbay.device.Tensor;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The operations of a communicator. On the {@link Communicator} itself they block; in a group they are collected.
 *
 * <p>All ranks make the same collective calls in the same order. Tensors are contiguous, of one data type, and on the
 * communicator's device; their shapes do not matter, only their counts. Input and result are apart, or overlap exactly
 * as the parameter says. A call that breaks these rules is refused before any other rank hears of it, and the
 * communicator stays usable.
 *
 * <p>All-reduce, reduce, broadcast, send and receive also take a tensor without gaps whose axes are permuted, such as a
 * channels-last one. Every rank's must then have the same shape and strides, which the ranks compare.
 */
@ProviderType
public interface Operations {
    /**
     * Reduces every rank's tensor into itself, on every rank.
     *
     * @param tensor this rank's input, and the result
     * @param op the reduction
     */
    default void allReduce(Tensor tensor, ReduceOp op) {
        allReduce(tensor, tensor, op);
    }

    /**
     * Reduces every rank's input, and gives every rank the result.
     *
     * @param send this rank's input
     * @param receive the result, as many elements; may be {@code send}
     * @param op the reduction
     */
    void allReduce(Tensor send, Tensor receive, ReduceOp op);

    /**
     * Reduces every rank's input, and gives one rank the result.
     *
     * @param send this rank's input
     * @param receive the result, as many elements; may be {@code send}; ignored except on the root
     * @param op the reduction
     * @param root the rank that gets the result
     */
    void reduce(Tensor send, @Nullable Tensor receive, ReduceOp op, int root);

    /**
     * Copies one rank's tensor to all others.
     *
     * @param tensor read on the root, written elsewhere
     * @param root the rank that has the data
     */
    void broadcast(Tensor tensor, int root);

    /**
     * Gives every rank all ranks' inputs, in rank order.
     *
     * @param send this rank's input; may be this rank's part of {@code receive}
     * @param receive one part for each rank
     */
    void allGather(Tensor send, Tensor receive);

    /**
     * Reduces every rank's input, and gives each rank its part of the result.
     *
     * @param send one part for each rank
     * @param receive one part; may be this rank's part of {@code send}
     * @param op the reduction
     */
    void reduceScatter(Tensor send, Tensor receive, ReduceOp op);

    /**
     * Gives one rank all ranks' inputs, in rank order.
     *
     * @param send this rank's input; may be the root's part of {@code receive}
     * @param receive one part for each rank; ignored except on the root
     * @param root the rank that gets the result
     */
    void gather(Tensor send, @Nullable Tensor receive, int root);

    /**
     * Gives each rank its part of one rank's input.
     *
     * @param send one part for each rank; ignored except on the root
     * @param receive one part; may be the root's part of {@code send}
     * @param root the rank that has the data
     */
    void scatter(@Nullable Tensor send, Tensor receive, int root);

    /**
     * Sends part j of rank i's input to part i of rank j's result.
     *
     * @param send one part for each rank
     * @param receive one part from each rank; may be {@code send}
     */
    void allToAll(Tensor send, Tensor receive);

    /**
     * Sends to one rank, and waits for its {@code receive}. Ranks that send to each other do so in a group.
     *
     * @param tensor the data
     * @param peer the rank that receives
     */
    void send(Tensor tensor, int peer);

    /**
     * Receives what one rank sends. Messages between two ranks keep their order.
     *
     * @param tensor the result, of the sender's type and count
     * @param peer the rank that sends
     */
    void receive(Tensor tensor, int peer);

    /** Waits until every rank has come this far. */
    void barrier();
}
