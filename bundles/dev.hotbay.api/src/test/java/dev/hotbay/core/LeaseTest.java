package dev.hotbay.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LeaseTest {
    @Test
    void theLastToCloseReleasesWhicheverThatIs() {
        for (int seed = 0; seed < 50; seed++) {
            AtomicInteger releases = new AtomicInteger();
            List<Lease> leases = new ArrayList<>(List.of(Lease.of(releases::incrementAndGet)));
            while (leases.size() < 4) {
                leases.add(leases.getLast().share());
            }
            Collections.shuffle(leases, new Random(seed));
            while (!leases.isEmpty()) {
                Lease lease = leases.removeLast();
                assertThat(releases).hasValue(0);
                lease.close();
                lease.close();
                assertThat(lease.isOpen()).isFalse();
                assertThat(lease.holders()).isEqualTo(leases.size());
                assertThatIllegalStateException().isThrownBy(lease::share);
            }
            assertThat(releases).hasValue(1);
        }
    }

    @Test
    void aShareThatRacesWithTheLastCloseEitherHoldsOrThrows() {
        int count = 200_000;
        AtomicInteger[] releases = new AtomicInteger[count];
        Lease[] leases = new Lease[count];
        for (int index = 0; index < count; index++) {
            releases[index] = new AtomicInteger();
            leases[index] = Lease.of(releases[index]::incrementAndGet);
        }
        AtomicInteger turn = new AtomicInteger();
        IntStream.range(0, 2 * count).parallel().forEach(_ -> {
            int index = turn.getAndIncrement() / 2;
            try (Lease _ = leases[index].share()) {
                leases[index].close();
                assertThat(releases[index].get()).isZero();
            } catch (IllegalStateException expected) {
                // The other thread closed it first.
            }
        });
        assertThat(releases).allMatch(released -> released.get() == 1);
    }
}
