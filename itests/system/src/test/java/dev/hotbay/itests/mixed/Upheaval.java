package dev.hotbay.itests.mixed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.emulators.Emulator;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleException;

/**
 * What happens to the driver during a sequence, beside its steps.
 *
 * <p>An upgrade excuses nothing. A stop excuses refusing new work, but what was accepted must still end well. After a
 * failure of the vendor's, any call or work may fail; until one has, the model holds, so no failure may be silent.
 */
final class Upheaval {
    /** The calls that release something, and those that prepare a thread to. What they refuse stays alive. */
    private static final String PART_OF_A_RELEASE =
            ".*(Free|Destroy|Release|Reset|Unreg|Dereg|Abort|Unmap|etDevice|Ctx|Context|ThreadExchange).*";

    /** Seeds take these in turn, so that a short run has them all. */
    private static final List<Kind> TURNS =
            List.of(Kind.NONE, Kind.STOP, Kind.FAILED_CALL, Kind.NONE, Kind.LOST_DEVICE, Kind.STOP, Kind.NONE);

    private enum Kind {
        NONE,
        STOP,
        FAILED_CALL,
        LOST_DEVICE
    }

    private final World world;
    private final Installation installation;
    private final @Nullable Emulator vendor;
    private final Kind planned;
    private final int strikeAt;
    private final int upgradeAt;
    private Kind kind = Kind.NONE;
    private CompletableFuture<Void> operator = CompletableFuture.completedFuture(null);
    private boolean stopped;
    private volatile boolean peerHasLeft;

    Upheaval(World world, long seed) {
        this.world = world;
        installation = world.installation;
        vendor = installation.platform.emulator;
        planned = TURNS.get(Math.floorMod(seed, TURNS.size()));
        strikeAt = world.random.nextInt(Sequence.STEPS / 4, Sequence.STEPS);
        upgradeAt = seed % 2 == 0 ? world.random.nextInt(strikeAt) : -1;
    }

    void beforeStep(int index) {
        if (index == upgradeAt) {
            announce("upgrade the driver");
            operate(installation::upgradeDriver);
        } else if (index == strikeAt) {
            strike();
        }
    }

    private void strike() {
        if (planned == Kind.STOP) {
            announce("stop the driver");
            kind = planned;
            operate(installation::stopDriver);
        } else if (planned == Kind.FAILED_CALL && vendor != null) {
            announce("fail a call");
            kind = planned;
            vendor.failNth(1 + world.random.nextInt(40));
        } else if (planned == Kind.LOST_DEVICE && vendor != null) {
            announce("lose the device");
            kind = planned;
            vendor.loseAtNth(1 + world.random.nextInt(40));
        }
    }

    boolean hasBegun() {
        return kind != Kind.NONE;
    }

    boolean mayFailWork() {
        return kind == Kind.FAILED_CALL || kind == Kind.LOST_DEVICE || (kind == Kind.STOP && peerHasLeft);
    }

    boolean driverHasStopped() {
        return stopped;
    }

    /** The other rank has failed, and so this one's accepted calls cannot end well. */
    void notePeerHasLeft() {
        peerHasLeft = true;
    }

    /** Throws it again unless what has happened to the driver explains it. */
    void excuse(RuntimeException thrown) {
        boolean explained = Stream.<Throwable>iterate(thrown, Objects::nonNull, Throwable::getCause)
                .anyMatch(cause -> mayFailWork()
                        ? cause instanceof HotbayException
                        : kind == Kind.STOP && cause instanceof DriverGoneException);
        if (!explained) {
            throw thrown;
        }
        world.note("(ends with " + thrown + ")");
    }

    void awaitOperator() {
        operator.join();
        stopped = kind == Kind.STOP;
    }

    void stopFailing() {
        if (vendor != null) {
            vendor.clearFailures();
            world.note(vendor.failedCall().map(call -> "(" + call + " failed)").orElse(""));
        }
    }

    /** Leaves a working driver for the next sequence. */
    void finish() {
        if (vendor != null && kind != Kind.LOST_DEVICE) {
            assertThat(vendor.misuse()).as("misuse of the vendor").isEmpty();
        }
        if (hasBegun() || world.oneIn(4)) {
            world.history.add("restart the driver");
            boolean releaseWasRefused = vendor != null
                    && vendor.failedCall()
                            .filter(call -> call.matches(PART_OF_A_RELEASE))
                            .isPresent();
            operate(() -> installation.restartDriver(releaseWasRefused));
            operator.join();
        }
    }

    private void announce(String event) {
        world.history.add(event);
        world.count(event);
    }

    private void operate(Action action) {
        operator = operator.thenRunAsync(
                () -> {
                    try {
                        action.run();
                    } catch (IOException | BundleException e) {
                        throw new IllegalStateException(e);
                    }
                },
                Thread.ofPlatform().name("operator").daemon()::start);
    }

    private interface Action {
        void run() throws IOException, BundleException;
    }
}
