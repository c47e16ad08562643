package dev.hotbay.itests.verify;

import static dev.hotbay.itests.verify.KitFixture.DEVICE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.Hotbay;
import dev.hotbay.conformance.Conformance.Outcome;
import dev.hotbay.conformance.Conformance.Result;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.Graphs;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The kit fails no driver that keeps the contract, whichever abilities it offers, and leaves none of them untried. */
class SoundDriversTest {
    private static Hotbay hotbay;

    @BeforeAll
    static void start() {
        hotbay = Hotbay.start();
    }

    @AfterAll
    static void stop() {
        hotbay.close();
    }

    @Test
    void theDriverThatTheBrokenOnesExtendPassesEveryCheck() {
        Map<String, Result> results = passes(new FakeDriver(), _ -> true);

        assertThat(results.values())
                .filteredOn(result -> result.outcome() == Outcome.PASSED)
                .allSatisfy(result -> assertThat(result.detail()).startsWith("Route: "));
        assertThat(results.values())
                .filteredOn(result -> result.name().startsWith("pending."))
                .isNotEmpty()
                .allMatch(result -> result.outcome() == Outcome.PASSED);
        assertThat(results.get("graph.captures-foreign-work").detail()).isEqualTo("Route: fake graphs.");
        assertThat(results.get("collective.all-reduce").detail()).contains("shm with 2 ranks, staged");
        assertThat(results.values())
                .filteredOn(result -> result.name().contains(".vendor-"))
                .hasSize(7)
                .allSatisfy(result -> {
                    assertThat(result.outcome()).isEqualTo(Outcome.SKIPPED);
                    assertThat(result.detail()).contains("No vendor's library", "staged");
                });
    }

    @Test
    void streamsWithoutGraphsAreLegal() {
        Driver driver = new FakeDriver() {
            @Override
            public <T> Optional<T> ability(Class<T> type) {
                return type == Graphs.class ? Optional.empty() : super.ability(type);
            }
        };
        Map<String, Result> results = passes(driver, name -> name.matches(".*(graph|captur|replay).*"));

        assertThat(results.get("graph.captures-foreign-work").detail()).isEqualTo("Route: software graphs.");
        assertThat(results.get("driver.graph-launches-in-stream-order").detail())
                .contains("does not offer Graphs");
    }

    @Test
    void aDriverWithNoAbilityIsLegal() {
        Driver driver = new FakeDriver() {
            @Override
            public <T> Optional<T> ability(Class<T> type) {
                return Optional.empty();
            }
        };
        Map<String, Result> results = passes(driver, name -> name.matches("(driver|pending|graph)\\..*"));

        assertThat(results.get("pending.stream-waits-for-another").detail())
                .isEqualTo("Route: software streams on fake.");
    }

    /** Only the kit's own calls count, since the core is free to do without any method. */
    @Test
    void theKitCallsEveryMethodOfTheSpi() {
        Class<?>[] spi = Stream.of(FakeDriver.class, FullDriver.class)
                .flatMap(type -> Arrays.stream(type.getInterfaces()))
                .toArray(Class<?>[]::new);
        Set<Method> called = ConcurrentHashMap.newKeySet();
        FullDriver real = new FullDriver();
        Driver counting = (Driver) Proxy.newProxyInstance(getClass().getClassLoader(), spi, (self, method, args) -> {
            if (!called.contains(method) && isCalledByTheKit()) {
                called.add(method);
            }
            try {
                return switch (method.getName()) {
                    case "ability" -> Optional.of(self).filter(((Class<?>) args[0])::isInstance);
                    case "equals" -> self == args[0];
                    default -> method.invoke(real, args);
                };
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        });

        assertThat(passes(counting, name -> name.startsWith("driver.")).values())
                .allMatch(result -> result.outcome() == Outcome.PASSED);
        assertThat(called)
                .containsAll(Arrays.stream(spi)
                        .flatMap(type -> Arrays.stream(type.getMethods()))
                        .toList());
    }

    private static boolean isCalledByTheKit() {
        return StackWalker.getInstance()
                .walk(frames -> frames.map(StackWalker.StackFrame::getClassName)
                        .filter(name -> name.startsWith("dev.hotbay.") && name.contains(".internal."))
                        .findFirst())
                .filter(caller -> caller.startsWith("dev.hotbay.conformance."))
                .isPresent();
    }

    private static Map<String, Result> passes(Driver driver, Predicate<String> chosen) {
        List<Result> results = KitFixture.with(
                hotbay,
                driver,
                kit -> kit.checkNames().stream()
                        .filter(chosen)
                        .map(name -> kit.runCheck(DEVICE, name).result())
                        .toList());
        assertThat(results)
                .filteredOn(result -> result.outcome() == Outcome.FAILED)
                .isEmpty();
        return results.stream().collect(Collectors.toMap(Result::name, result -> result));
    }
}
