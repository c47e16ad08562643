package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expectSoon;

import dev.hotbay.conformance.Conformance;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Holding;
import dev.hotbay.shared.concurrent.PlatformThreads;
import dev.hotbay.shared.text.Text;
import java.io.PrintWriter;
import java.io.StringWriter;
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
import org.jspecify.annotations.Nullable;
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
        return runAll(deviceId, Checks.all(), evidence -> progress.accept(evidence.result())).stream()
                .map(Evidence::result)
                .toList();
    }

    @Override
    public List<String> checkNames() {
        return Checks.all().stream().map(Check::name).toList();
    }

    @Override
    public Evidence runCheck(String deviceId, String checkName) {
        Check check = Checks.all().stream()
                .filter(each -> each.name().equals(checkName))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "There is no check called " + Text.printable(checkName, 80) + ". checkNames() lists them."));
        return runAll(deviceId, List.of(check), _ -> {}).getFirst();
    }

    private List<Evidence> runAll(String deviceId, List<Check> checks, Consumer<Evidence> progress) {
        Device device = devices.get(deviceId);
        List<Evidence> all = new ArrayList<>();
        try {
            oneRunAtATime.lockInterruptibly();
            try {
                for (Check check : checks) {
                    all.add(runWithinLimit(check, device));
                    progress.accept(all.getLast());
                }
            } finally {
                oneRunAtATime.unlock();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new WaitInterruptedException("The checks of " + deviceId + " were interrupted.");
        }
        return all;
    }

    private Evidence runWithinLimit(Check check, Device device) throws InterruptedException {
        var routes = new Routes();
        var task = new FutureTask<Void>(() -> {
            run(check, device, routes);
            return null;
        });
        Thread thread = PlatformThreads.start("hotbay-verify", task);
        try {
            task.get(TIME_LIMIT.toSeconds(), TimeUnit.SECONDS);
            return evidence(check, device, routes.toString(), null);
        } catch (TimeoutException e) {
            var stuck = new AssertionError("No end after " + TIME_LIMIT.toSeconds() + " s.");
            stuck.setStackTrace(thread.getStackTrace());
            return evidence(check, device, routes.toString(), stuck);
        } catch (ExecutionException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            return evidence(check, device, cause instanceof Trial.Skipped ? routes.noted() : routes.toString(), cause);
        } finally {
            // A check that is cut short still gets the time to put back what it changed.
            task.cancel(true);
            thread.join(Trial.PATIENCE);
        }
    }

    private static Evidence evidence(Check check, Device device, String route, @Nullable Throwable thrown) {
        Outcome outcome =
                thrown == null ? Outcome.PASSED : thrown instanceof Trial.Skipped ? Outcome.SKIPPED : Outcome.FAILED;
        String reason = switch (thrown) {
            case null -> "";
            case AssertionError _, Trial.Skipped _ -> String.valueOf(thrown.getMessage());
            default -> thrown.toString();
        };
        var stackTrace = new StringWriter();
        if (thrown != null && outcome == Outcome.FAILED) {
            LOG.debug("{} failed on {}", check.name(), device.id(), thrown);
            thrown.printStackTrace(new PrintWriter(stackTrace));
        }
        String detail = route.isEmpty() ? reason : (reason + " Route: " + route + ".").strip();
        return new CheckEvidence(new Result(device.id(), check.name(), outcome, detail), route, stackTrace.toString());
    }

    private record CheckEvidence(Result result, String route, String stackTrace) implements Evidence {}

    private void run(Check check, Device device, Routes routes) throws Exception {
        if (check.needsIdleDevices()) {
            Set<String> users = otherUsers();
            if (!users.isEmpty()) {
                throw new Trial.Skipped(
                        "It needs idle devices, and they are used by " + String.join(", ", users) + ".");
            }
        }
        try (Scope scope = scopes.named(SCOPE)) {
            long ownBefore = scopes.own().usedBytes();
            try (var trial = new Trial(context, device.in(scope), scopes, routes)) {
                routes.assume(check, device.kind(), trial.driver());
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
