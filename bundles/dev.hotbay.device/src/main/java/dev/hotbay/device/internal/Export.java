package dev.hotbay.device.internal;

import dev.hotbay.core.Lease;

/** A DLPack consumer's hold. It belongs to no scope; running it is the deleter. */
final class Export implements Runnable {
    final Allocation allocation;
    final String scope;
    final long bytes;

    private final Lease lease;

    Export(Allocation allocation, Lease lease, String scope, long bytes) {
        this.allocation = allocation;
        this.lease = lease;
        this.scope = scope;
        this.bytes = bytes;
        allocation.device.runtime.exports.add(this);
    }

    @Override
    public void run() {
        allocation.device.runtime.exports.remove(this);
        allocation.closeExplicitly(lease);
    }
}
