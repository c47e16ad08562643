package dev.hotbay.itests.drivers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.ffm.NativeCallException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every vendor call that a driver makes fails in turn. */
class DriverFailureTest extends OnEmulators {
    @ParameterizedTest
    @EnumSource
    void eachFailureIsNamedAndOnlyARefusedReleaseLeavesAnything(Vendor vendor) {
        Emulator emulator = vendor.emulator;
        Driver driver = vendor.started();
        assertThat(atEveryCall(emulator, n -> failOne(emulator, driver, n))).isGreaterThan(200);
    }

    @ParameterizedTest
    @EnumSource
    void aFailureWhileListingIsAnAbsenceThatTheNextLookCures(Vendor vendor) {
        Emulator emulator = vendor.emulator;
        vendor.started();
        long calls = emulator.calls();
        for (long n = 1; n <= calls; n++) {
            Driver driver = vendor.driver();
            emulator.failNth(n);
            Throwable thrown = catchThrowable(driver::devices);
            String failed = emulator.failedCall().orElseThrow();
            if (thrown == null) {
                // These have a second way to the same facts, or no way to report a code.
                assertThat(failed).isIn("aclrtGetDeviceInfo", "aclrtDeviceGetUuid", "aclrtGetSocName");
            } else {
                assertThat(thrown).isInstanceOf(UnavailableException.class).hasMessageContaining(failed);
            }
            assertThat(driver.devices()).hasSize(4);
            assertNothingLeaked(emulator, "after " + failed + " failed");
        }
    }

    private void failOne(Emulator emulator, Driver driver, long n) {
        Tour tour = new Tour(driver, () -> {});
        Throwable thrown;
        String log;
        emulator.failNth(n);
        try (CapturedLog captured = new CapturedLog();
                tour) {
            thrown = catchThrowable(tour::run);
            log = captured.text();
        }
        String failed = emulator.failedCall().orElse(null);
        if (failed == null) {
            assertThat(thrown).isNull();
            assertNothingLeaked(emulator, "after a whole tour");
            return;
        }
        String when = "after call " + n + ", " + failed + ", failed";
        if (!tour.refusedReleases.isEmpty()) {
            assertThat(tour.refusedReleases)
                    .as(when)
                    .first()
                    .extracting(NativeCallException::function)
                    .isEqualTo(failed);
            return;
        }
        switch (thrown) {
            case null -> assertThat(log).as(when).containsPattern("Could not (restore|release) .*" + failed);
            case NativeCallException wait ->
                assertThat(wait.function()).as(when).isEqualTo(failed);
            case HotbayException failure ->
                assertThat(failure.getMessage())
                        .as(when)
                        .containsPattern(
                                failed + ".* failed with code " + failure.code().orElseThrow() + " \\(\\w+\\)\\. \\w");
            default -> throw new AssertionError(when, thrown);
        }
        if (!log.contains("Could not release")) {
            assertNothingLeaked(emulator, when);
        }
    }
}
