package dev.hotbay.itests.osgi;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;

/** Waits for what another thread or process brings about. The limit is generous, as the machine may be busy. */
final class Await {
    static final Duration LIMIT = Duration.ofSeconds(Long.getLong("hotbay.test.patience", 90));

    private Await() {}

    static void until(String what, Callable<Boolean> condition) throws Exception {
        Instant deadline = Instant.now().plus(LIMIT);
        while (!condition.call()) {
            if (Instant.now().isAfter(deadline)) {
                throw new AssertionError("Gave up waiting until " + what);
            }
            Thread.sleep(10);
        }
    }

    static void untilAsserted(Runnable assertion) throws InterruptedException {
        for (Instant deadline = Instant.now().plus(LIMIT); Instant.now().isBefore(deadline); Thread.sleep(10)) {
            try {
                assertion.run();
                return;
            } catch (AssertionError expected) {
                // Not yet.
            }
        }
        assertion.run();
    }

    static void collected(List<WeakReference<ClassLoader>> loaders) throws InterruptedException {
        for (int i = 0; i < 100 && loaders.stream().anyMatch(loader -> !loader.refersTo(null)); i++) {
            System.gc();
            Thread.sleep(i * 2L);
        }
        assertThat(loaders.stream()
                        .map(WeakReference::get)
                        .filter(Objects::nonNull)
                        .map(Object::toString))
                .as("class loaders that outlived their bundles")
                .isEmpty();
    }
}
