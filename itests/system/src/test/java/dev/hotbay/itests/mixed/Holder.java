package dev.hotbay.itests.mixed;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Something other than a buffer that keeps memory: a graph, an export, a loan or a lease.
 *
 * @param owner the tenant whose closing releases it, if any does
 * @param check compares the bytes that it reaches with the model
 */
record Holder(String name, @Nullable Tenant owner, List<Block.Claim> claims, Runnable check, Runnable release) {
    void close(World world) {
        release.run();
        forget(world);
    }

    void forget(World world) {
        claims.forEach(Block.Claim::drop);
        world.holders.remove(this);
    }
}
