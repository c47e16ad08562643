package dev.hotbay.safetensors.internal.exchange;

import dev.hotbay.core.Lease;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.LoggerFactory;

/** Gives one answer to each process of the user that connects. It reads nothing, so no peer can hold it up. */
final class Listener {
    /** After a failure to accept, which is a lack of descriptors or memory. */
    private static final long PAUSE_NANOS = 50_000_000;

    private final Path file;
    private final UnixSocket socket;
    private final Answer answer;
    private final int user;
    private volatile boolean stopping;

    private Listener(Path file, UnixSocket socket, Answer answer, int user) {
        this.file = file;
        this.socket = socket;
        this.answer = answer;
        this.user = user;
    }

    /** Takes the answer over unless it throws. Closing the result withdraws the offer. */
    static Lease start(OfferFolder folder, String name, Answer answer, int user) {
        String offer = OfferFolder.newOffer(name);
        var listener =
                new Listener(folder.path().resolve(offer), UnixSocket.listen(folder.address(offer)), answer, user);
        try {
            Thread thread = PlatformThreads.start("hotbay-share-" + name, listener::serve);
            return Lease.of(() -> listener.stop(thread));
        } catch (RuntimeException | Error e) {
            listener.file.toFile().delete();
            listener.socket.close();
            throw e;
        }
    }

    private void serve() {
        try {
            answerAll(answer.greeting().encode());
        } finally {
            // If this thread dies, the socket must refuse clients, or they would wait and the name could not be taken.
            socket.shutdown();
        }
    }

    private void answerAll(byte[] greeting) {
        while (!stopping) {
            try (UnixSocket peer = socket.accept()) {
                if (peer == null) {
                    pause();
                } else if (peer.peerUser() == user) {
                    peer.send(greeting, answer.memory(), answer.contents());
                }
            } catch (RuntimeException | OutOfMemoryError e) {
                LoggerFactory.getLogger(Listener.class).warn("Could not answer at {}", file, e);
                pause();
            }
        }
    }

    private void pause() {
        if (!stopping) {
            LockSupport.parkNanos(PAUSE_NANOS);
        }
    }

    /** The descriptors are closed only once the thread has ended, as their numbers may be given out again. */
    private void stop(Thread thread) {
        file.toFile().delete();
        stopping = true;
        socket.shutdown();
        LockSupport.unpark(thread);
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException _) {
                interrupted = true;
            }
        }
        socket.close();
        answer.close();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
