package dev.hotbay.safetensors.internal.exchange;

import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Lease;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.SharedMemory.Handle;
import dev.hotbay.shared.concurrent.Backoff;
import dev.hotbay.shared.folder.PrivateFolder;
import dev.hotbay.shared.text.ShareNames;
import dev.hotbay.shared.text.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/**
 * Offers shared memory under a name, and attaches what is offered. Thread-safe.
 *
 * @param parent of the folder of offers
 * @param user the one user whose processes it talks to
 * @param timeout how long a holder may take to answer
 */
public record Exchange(Path parent, int user, Duration timeout) {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    /** The lock's holder may itself be waiting for an answer. */
    private static final int TIMEOUTS_FOR_THE_LOCK = 3;

    /** Memory, which the receiver closes, and its table of contents. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    public record Attached(Buffer memory, byte[] contents) {}

    /** The exchange that all of this user's processes meet at. */
    public static Exchange ofUser() {
        try {
            return new Exchange(PrivateFolder.socketParent(), PrivateFolder.userId(), TIMEOUT);
        } catch (IOException e) {
            throw new UncheckedIOException("Sharing needs /proc to be mounted.", e);
        }
    }

    /**
     * Starts to offer memory, which the caller holds until this returns.
     *
     * @return what withdraws the offer
     */
    public Lease offer(String name, Device device, Handle handle, byte[] contents) {
        ShareNames.check(name);
        return explained("share the weights as", name, () -> {
            try (var folder = new OfferFolder(parent)) {
                lock(folder);
                folder.removeDead();
                try (Answer other = Inquiry.ask(folder, name, user, timeout)) {
                    if (other != null && !other.greeting().memory().equals(handle.id())) {
                        throw new HotbayException("Other memory has that name, in " + other.holder()
                                + ". Choose another, or attach to it, or"
                                + " wait until each of its holders has withdrawn the name.");
                    }
                }
                Answer answer = Answer.of(Greeting.of(handle, device), handle.descriptor(), contents);
                try {
                    Lease listener = Listener.start(folder, name, answer, user);
                    return Lease.of(() -> withdraw(listener));
                } catch (RuntimeException | Error e) {
                    answer.close();
                    throw e;
                }
            }
        });
    }

    /** Maps the memory that has a name. */
    public Attached attach(String name, Device device) {
        ShareNames.check(name);
        return explained("attach", name, () -> {
            try (Answer answer = ask(name)) {
                Greeting greeting = answer.greeting();
                if (!greeting.isOn(device)) {
                    throw new HotbayException(Text.printable("It is not on " + device.id() + ", but on the device that"
                            + " its holder calls " + greeting.device() + " (uuid " + greeting.deviceUuid()
                            + "). Attach it on that device, and copy from there."));
                }
                byte[] contents = answer.readContents();
                return new Attached(device.sharedMemory().attach(answer.handle()), contents);
            }
        });
    }

    private Answer ask(String name) {
        try (var folder = new OfferFolder(parent)) {
            Answer answer = Inquiry.ask(folder, name, user, timeout);
            if (answer == null) {
                folder.removeDead();
                List<String> others = folder.names().stream()
                        .filter(other -> !other.equals(name))
                        .toList();
                throw new HotbayException("No process of this user shares that name in " + folder.path() + ". "
                        + (others.isEmpty()
                                ? "Share it first, as 'hotbay load CHECKPOINT --share " + name + "' does."
                                : "These are shared: " + Text.printable(String.join(", ", others), 400) + "."));
            }
            return answer;
        }
    }

    /** The last holder to leave in good order takes away what the killed ones left. */
    private void withdraw(Lease listener) {
        listener.close();
        try (var folder = new OfferFolder(parent)) {
            folder.tidyAtClose();
        } catch (HotbayException _) {
            // This offer is withdrawn all the same.
        }
    }

    private void lock(OfferFolder folder) {
        if (!Backoff.SLEEPING.until(folder::tryLock, timeout.multipliedBy(TIMEOUTS_FOR_THE_LOCK))) {
            throw Thread.currentThread().isInterrupted()
                    ? new WaitInterruptedException("Interrupted while waiting for the lock on " + folder.path() + ".")
                    : new HotbayException("Another process keeps the lock on " + folder.path()
                            + ". Find it with lslocks, and let it go on or stop it.");
        }
    }

    /** Names the operation in a plain failure. One of a special type, such as a full quota, keeps its type. */
    private static <T> T explained(String operation, String name, Supplier<T> step) {
        try {
            return step.get();
        } catch (HotbayException e) {
            if (e.getClass() != HotbayException.class) {
                throw e;
            }
            throw new CheckpointException("Cannot " + operation + " \"" + name + "\". " + e.getMessage(), e);
        }
    }
}
