package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expectSoon;

import dev.hotbay.conformance.Conformance;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Holding;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the checks, each on a thread and in a scope of its own. */
@Component
public final class Kit implements Conformance {
    private static final Logger LOG = LoggerFactory.getLogger(Kit.class);
    private static final String SCOPE = "hotbay.verify";
    private static final Duration TIME_LIMIT = Trial.PATIENCE.multipliedBy(6);

    private final BundleContext context;
    private final Devices devices;
    private final Scopes scopes;
    private final ReentrantLock oneRunAtATime = new ReentrantLock();

    @Activate
    public Kit(BundleContext context, @Reference Devices devices, @Reference Scopes scopes) {
        this.context = context;
        this.devices = devices;
        this.scopes = scopes;
    }

    @Override
    public List<Result> verify(String deviceId, Consumer<Result> progress) {
        Device device = devices.get(deviceId);
        List<Result> results = new ArrayList<>();
        try {
            oneRunAtATime.lockInterruptibly();
            try {
                for (Check check : Checks.all()) {
                    Result result = runWithinLimit(check, device);
                    results.add(result);
                    progress.accept(result);
                }
            } finally {
                oneRunAtATime.unlock();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new WaitInterruptedException("The checks of " + deviceId + " were interrupted.");
        }
        return List.copyOf(results);
    }

    private Result runWithinLimit(Check check, Device device) throws InterruptedException {
        var task = new FutureTask<Void>(() -> {
            run(check, device);
            return null;
        });
        Thread thread = Thread.ofPlatform().daemon().name("hotbay-verify").start(task);
        try {
            task.get(TIME_LIMIT.toSeconds(), TimeUnit.SECONDS);
            return new Result(device.id(), check.name(), Outcome.PASSED, "");
        } catch (TimeoutException e) {
            return new Result(
                    device.id(), check.name(), Outcome.FAILED, "No end after " + TIME_LIMIT.toSeconds() + " s.");
        } catch (ExecutionException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            if (cause instanceof Trial.Skipped) {
                return new Result(device.id(), check.name(), Outcome.SKIPPED, String.valueOf(cause.getMessage()));
            }
            LOG.debug("{} failed on {}", check.name(), device.id(), cause);
            String detail = cause instanceof AssertionError ? String.valueOf(cause.getMessage()) : cause.toString();
            return new Result(device.id(), check.name(), Outcome.FAILED, detail);
        } finally {
            // A check that is cut short still gets the time to put back what it changed.
            task.cancel(true);
            thread.join(Trial.PATIENCE);
        }
    }

    private void run(Check check, Device device) throws Exception {
        if (check.needsIdleDevices()) {
            Set<String> users = otherUsers();
            if (!users.isEmpty()) {
                throw new Trial.Skipped(
                        "It needs idle devices, and they are used by " + String.join(", ", users) + ".");
            }
        }
        try (Scope scope = scopes.named(SCOPE)) {
            long ownBefore = scopes.own().usedBytes();
            try (var trial = new Trial(context, device.in(scope), scopes)) {
                check.body().run(trial);
            }
            expectSoon(
                    "Bytes still held after the check",
                    0,
                    () -> scope.usedBytes() + Math.max(0, scopes.own().usedBytes() - ownBefore));
        }
    }

    /** On any device, since they all share one set of settings. */
    private Set<String> otherUsers() {
        Set<String> users = new TreeSet<>();
        for (Holding holding : devices.holdings()) {
            if (!holding.scope().startsWith(SCOPE)
                    && !holding.scope().equals(scopes.own().name())) {
                users.add(holding.scope());
            }
        }
        return users;
    }
}
