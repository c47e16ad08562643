package dev.hotbay.safetensors.internal.exchange;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.ffm.Errno;
import dev.hotbay.shared.concurrent.Backoff;
import dev.hotbay.shared.descriptor.Descriptors;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Asks all holders of a name at once and takes the first sound answer, so one that hangs delays nobody. */
final class Inquiry implements AutoCloseable {
    /** A holder may leave between the listing and its answer, and its successor may have come meanwhile. */
    private static final int ROUNDS = 4;

    private static final long NANOS_BETWEEN_ROUNDS = 2_000_000;

    private final OfferFolder folder;
    private final int user;
    private final List<Peer> peers = new ArrayList<>();
    private @Nullable Answer answer;
    private @Nullable String fault;
    private boolean holderLeft;

    private Inquiry(OfferFolder folder, int user) {
        this.folder = folder;
        this.user = user;
    }

    /**
     * Gives an answer that the caller closes, or null if no live process offers the name.
     *
     * @throws HotbayException if some do, and none answers soundly in time
     */
    static @Nullable Answer ask(OfferFolder folder, String name, int user, Duration timeout) {
        for (int round = 1; ; round++) {
            try (Inquiry inquiry = new Inquiry(folder, user)) {
                boolean inTime = inquiry.run(name, timeout);
                if (inquiry.answer != null) {
                    return inquiry.answer;
                }
                if (!inTime || !inquiry.holderLeft || round == ROUNDS) {
                    if (inquiry.fault != null) {
                        throw new HotbayException(inquiry.fault + ". Stop that process, or use another name.");
                    }
                    return null;
                }
            }
            LockSupport.parkNanos(NANOS_BETWEEN_ROUNDS);
        }
    }

    private boolean run(String name, Duration timeout) {
        for (String offer : folder.offers(name)) {
            Peer peer = new Peer(offer);
            peers.add(peer);
            peer.connect();
        }
        if (Backoff.SLEEPING.until(this::poll, timeout)) {
            return true;
        }
        if (Thread.currentThread().isInterrupted()) {
            throw new WaitInterruptedException("Interrupted while asking for the shared weights \"" + name + "\".");
        }
        peers.stream()
                .filter(peer -> !peer.done)
                .forEach(peer -> peer.fail("gave no whole answer within " + timeout.toMillis() + " ms"));
        return false;
    }

    /** Says whether there is nothing more to wait for. */
    private boolean poll() {
        boolean allDone = true;
        for (Peer peer : peers) {
            if (!peer.done && answer == null) {
                peer.read();
            }
            allDone &= peer.done;
        }
        return allDone || answer != null;
    }

    @Override
    public void close() {
        for (Peer peer : peers) {
            peer.socket.close();
            for (int descriptor : peer.descriptors) {
                Descriptors.close(descriptor);
            }
        }
    }

    /** One holder's connection, and what has come over it so far. */
    private final class Peer {
        final UnixSocket socket = UnixSocket.unconnected();
        final List<Integer> descriptors = new ArrayList<>();
        boolean done;

        private final String offer;
        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        private int process;

        Peer(String offer) {
            this.offer = offer;
        }

        void connect() {
            long result = socket.connect(folder.address(offer));
            if (result == -Errno.ENOENT || result == -SocketAbi.ECONNREFUSED) {
                folder.tidyAtClose();
                holderLeft = true;
                done = true;
            } else if (result < 0) {
                fail("takes no connection (" + Errno.describe(result) + ")");
            } else {
                process = socket.peerProcess();
                if (socket.peerUser() != user) {
                    fail("runs as another user, " + Integer.toUnsignedString(socket.peerUser()));
                }
            }
        }

        void read() {
            while (true) {
                int before = bytes.size();
                boolean more = socket.receive(bytes, descriptors);
                if (!more || bytes.size() > Greeting.MOST_BYTES || descriptors.size() > 2) {
                    finish();
                    return;
                }
                if (bytes.size() == before) {
                    return;
                }
            }
        }

        void fail(String what) {
            done = true;
            fault = "The " + holder() + " " + what;
        }

        private String holder() {
            return "process " + (process > 0 ? process + " " : "") + "at "
                    + folder.path().resolve(offer);
        }

        private void finish() {
            if (bytes.size() == 0) {
                holderLeft = true;
                fail("hung up without a word");
                return;
            }
            try {
                Greeting greeting = Greeting.parse(bytes.toByteArray());
                if (descriptors.size() != 2) {
                    throw new Greeting.Nonsense("sent " + descriptors.size() + " descriptors in place of 2");
                }
                answer = new Answer(greeting, descriptors.get(0), descriptors.get(1), holder());
                descriptors.clear();
                done = true;
            } catch (Greeting.Nonsense e) {
                fail(String.valueOf(e.getMessage()));
            }
        }
    }
}
