package dev.hotbay.device.internal;

import dev.hotbay.core.HotbayException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One kind's devices, from the arrival of its driver, through any upgrades, until it leaves. */
final class DriverStack {
    private static final Logger LOG = LoggerFactory.getLogger(DriverStack.class);
    /** How long stopping a driver waits for queued work. After that the work ends in the background. */
    private static final Duration GRACE = Duration.ofSeconds(10);

    final List<DeviceCore> devices;

    private final DeviceRuntime runtime;
    private final DriverLink link;
    private Revision serving;

    DriverStack(DeviceRuntime runtime, String kind, Revision first) {
        this.runtime = runtime;
        serving = first;
        link = new DriverLink(kind, first);
        devices = IntStream.range(0, first.devices.size())
                .mapToObj(ordinal -> new DeviceCore(runtime, link, ordinal, first.devices.get(ordinal)))
                .toList();
    }

    /** Moves all calls to another revision, or throws and changes nothing. */
    void handOverTo(Revision next) {
        if (!next.handleFormat.equals(serving.handleFormat)) {
            throw new HotbayException("It reads handles as \"%s\", but the ones in use are \"%s\"."
                    .formatted(next.handleFormat, serving.handleFormat));
        }
        if (next.devices.size() != devices.size()) {
            throw new HotbayException(
                    "It finds %d devices, but %d are in use.".formatted(next.devices.size(), devices.size()));
        }
        for (Class<?> ability : link.abilities()) {
            next.ability(ability);
        }
        devices.forEach(device -> device.context.probe(next));
        link.switchTo(next);
        serving = next;
    }

    /** Waits for a revision's calls to return, so that its bundle can go. */
    static void drain(Revision revision) {
        Waits.polling(revision::isDrained, GRACE);
    }

    /** Refuses new work, lets queued work finish, and lets go of the driver. */
    void leave() {
        runtime.leaving.addAll(devices);
        devices.forEach(DeviceCore::beginLeaving);
        if (Waits.polling(this::isIdle, GRACE)) {
            letGo();
            return;
        }
        LOG.warn("The {} driver has stopped with work still queued. Its classes stay until that work ends.", link.kind);
        runtime.background.execute(() -> {
            Waits.polling(this::isIdle, Waits.FOREVER);
            letGo();
        });
    }

    private boolean isIdle() {
        return devices.stream().allMatch(DeviceCore::isIdle);
    }

    private void letGo() {
        link.switchTo(null);
        drain(serving);
        devices.forEach(DeviceCore::finishLeaving);
        devices.forEach(runtime.leaving::remove);
        if (!Thread.currentThread().isInterrupted()) {
            devices.forEach(DeviceCore::awaitReleases);
        }
    }
}
