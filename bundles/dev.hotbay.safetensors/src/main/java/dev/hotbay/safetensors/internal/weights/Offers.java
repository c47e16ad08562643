package dev.hotbay.safetensors.internal.weights;

import dev.hotbay.checkpoint.Offer;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.SharedMemory;
import dev.hotbay.device.Tensor;
import dev.hotbay.safetensors.internal.exchange.Exchange;
import dev.hotbay.shared.text.Sizes;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The open offers of one load, through all its handles. One thread at a time makes one, and any may close one. */
public final class Offers {
    /** The offers of copies, of all loads. Their originals are writable, so an update has to ask. */
    private static final Set<OpenOffer> OF_COPIES = ConcurrentHashMap.newKeySet();

    private final Set<OpenOffer> open = ConcurrentHashMap.newKeySet();

    /** Whether a tensor lies in weights of which a copy is on offer. */
    public static boolean isCopyOffered(Tensor tensor) {
        return tensor.byteSize() > 0 && OF_COPIES.stream().anyMatch(offer -> offer.covers(tensor));
    }

    /**
     * Offers some weights' memory, or else the one copy that all their offers have in common.
     *
     * @param contents the table of contents, as the exchange carries it
     */
    public Offer add(String name, Buffer memory, byte[] contents) {
        Device device = memory.device();
        SharedMemory shared = device.sharedMemory();
        var offer = new OpenOffer(
                name, memory, memory.address(), shared.handleOf(memory).isPresent() ? null : copyOf(memory, name));
        Buffer offered = offer.copy == null ? memory : offer.copy;
        try (Lease _ = offered.lease()) {
            offer.listener = Exchange.ofUser()
                    .offer(name, device, shared.handleOf(offered).orElseThrow(), contents);
            if (offer.isCopy()) {
                OF_COPIES.add(offer);
            }
            offer.adoption = device.scope().adopt(offer);
            open.add(offer);
            // Either closing the weights sees this offer, or this thread sees that they are closed.
            if (!memory.isOpen()) {
                throw new IllegalStateException("The weights were closed while they were being shared.");
            }
            return offer;
        } catch (RuntimeException | Error e) {
            offer.close();
            throw e;
        }
    }

    /** Closes those that were made through one handle, whose memory is closed by now. */
    void closeAllOf(Buffer memory) {
        for (OpenOffer offer : open) {
            if (offer.source.equals(memory)) {
                offer.close();
            }
        }
    }

    private Buffer copyOf(Buffer memory, String name) {
        for (OpenOffer earlier : open) {
            Buffer copy = earlier.copy;
            try {
                if (copy != null) {
                    return copy.retain(memory.device().scope());
                }
            } catch (IllegalStateException _) {
                // That offer has just been closed.
            }
        }
        Buffer copy = memory.device().sharedMemory().create(memory.byteSize(), memory::copyTo);
        copy.setLabel("the shared copy of some weights");
        LoggerFactory.getLogger(Offers.class)
                .warn(
                        "Copied {} on {} to share the weights as \"{}\". A plan that is shareable() needs no copy.",
                        Sizes.format(copy.byteSize()),
                        copy.device().id(),
                        name);
        return copy;
    }

    private final class OpenOffer implements Offer {
        final Buffer source;
        final @Nullable Buffer copy;
        volatile @Nullable Lease listener;
        volatile @Nullable Lease adoption;

        private final String name;
        private final long address;

        OpenOffer(String name, Buffer source, long address, @Nullable Buffer copy) {
            this.name = name;
            this.source = source;
            this.address = address;
            this.copy = copy;
        }

        boolean covers(Tensor tensor) {
            long offset = tensor.address() - address;
            return offset >= 0
                    && offset < source.byteSize()
                    && tensor.device().id().equals(source.device().id());
        }

        @Override
        public String name() {
            return name;
        }

        @Override
        public boolean isCopy() {
            return copy != null;
        }

        @Override
        public void close() {
            open.remove(this);
            OF_COPIES.remove(this);
            try (Lease _ = adoption;
                    Buffer _ = copy) {
                Lease listening = listener;
                if (listening != null) {
                    listening.close();
                }
            }
        }

        @Override
        public String toString() {
            return "offer of weights as \"" + name + "\"";
        }
    }
}
