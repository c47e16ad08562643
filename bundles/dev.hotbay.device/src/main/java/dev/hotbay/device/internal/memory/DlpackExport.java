package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Lease;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.internal.scope.ResourceRecord;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.dlpack.TensorDescriptor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A DLPack consumer's hold. It belongs to no scope; running it is the deleter. */
final class DlpackExport implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(DlpackExport.class);

    private final Allocation allocation;
    private @Nullable Lease lease;
    private @Nullable ResourceRecord record;
    private @Nullable ConsumerStream stream;

    private DlpackExport(Allocation allocation) {
        this.allocation = allocation;
    }

    /** Exports a tensor. With a stream that is to use it, it waits for nothing on this thread. */
    static ManagedTensor of(TensorHandle tensor, Abi abi, @Nullable DeviceStream consumer) {
        Allocation allocation = tensor.allocation();
        ConsumerStream known = consumer == null ? null : tensor.owner().asConsumer(consumer);
        DlpackExport export = new DlpackExport(allocation);
        try {
            // Memory that came with a null pointer goes out with one, whatever slice of it this is.
            boolean hasData = allocation.address() != 0;
            export.lease = hasData && consumer == null ? tensor.leaseForHost() : tensor.share();
            allocation.place(null, false);
            if (consumer != null) {
                tensor.owner().workOn(allocation).forEach(consumer::waitFor);
                allocation
                        .prerequisites(known == null ? null : known.identity())
                        .forEach(consumer::waitFor);
            }
            export.record = tensor.owner()
                    .scope()
                    .trackOutside(null, new OutsideHold(OutsideHold.EXPORT, allocation, tensor.byteSize(), null));
            if (known != null) {
                allocation.root().consumers().add(known);
                export.stream = known;
            }
            var descriptor = new TensorDescriptor(
                    hasData ? tensor.firstByte() : 0, allocation.dlpackDevice(), tensor.layout(), tensor.isReadOnly());
            ManagedTensor managed = ManagedTensor.exportUnchecked(descriptor, abi, export);
            if (known == null) {
                allocation.markSeenByUnknownStreams();
            }
            return managed;
        } catch (RuntimeException | Error e) {
            export.run();
            throw e;
        }
    }

    @Override
    public void run() {
        Lease held = lease;
        if (held == null) {
            return;
        }
        lease = null;
        if (record != null) {
            record.forget();
        }
        if (stream != null) {
            try {
                allocation.root().consumers().remove(stream, held);
            } catch (RuntimeException e) {
                LOG.debug("Could not mark a consumer's stream, so its memory waits for a synchronisation", e);
                allocation.markSeenByUnknownStreams();
            }
        }
        allocation.closeExplicitly(held::close);
    }
}
