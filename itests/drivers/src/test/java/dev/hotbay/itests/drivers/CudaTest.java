package dev.hotbay.itests.drivers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.ExpandableSegments;
import dev.hotbay.device.spi.PeerCopies;
import dev.hotbay.emulators.Cost;
import dev.hotbay.emulators.Emulator;
import org.junit.jupiter.api.Test;

/** Where CUDA needs care. */
class CudaTest extends OnEmulators {
    private static final Emulator CUDA = Emulator.CUDA;

    @Test
    void copiesBetweenGpusAreDirectAndCanBeCapturedAlsoInAContextMadeAnew() {
        Driver driver = Vendor.CUDA.started();
        long staged = CUDA.spent(Cost.PEER_BYTES_THROUGH_HOST);
        for (int round = 1; round <= 2; round++) {
            try (OpenDevice here = new OpenDevice(Vendor.CUDA, driver, 0);
                    OpenDevice there = new OpenDevice(Vendor.CUDA, driver, 1)) {
                long source = here.memory(filled(64, 5));
                long target = there.memory(new byte[64]);
                Runnable copy = () -> copy(here, source, there, target);
                here.capture(copy).run();
                assertThat(here.read(target, 64)).containsOnly(5);
                copy.run();
                here.read(target, 1);
            }
            assertThat(CUDA.calls("cuCtxEnablePeerAccess")).isEqualTo(round);
        }
        assertThat(CUDA.spent(Cost.PEER_BYTES_THROUGH_HOST)).isEqualTo(staged);
    }

    @Test
    void withoutPeerAccessACopyGoesThroughTheHostAndSaysSoOnce() {
        CUDA.profile("no-peer-access");
        Driver driver = Vendor.CUDA.started();
        try (CapturedLog log = new CapturedLog();
                OpenDevice here = new OpenDevice(Vendor.CUDA, driver, 0);
                OpenDevice there = new OpenDevice(Vendor.CUDA, driver, 1)) {
            long source = here.memory(filled(64, 5));
            long target = there.memory(new byte[64]);
            copy(here, source, there, target);
            copy(here, source, there, target);
            assertThat(here.read(target, 64)).containsOnly(5);
            assertThat(log.text()).containsOnlyOnce("through the host");
        }
    }

    @Test
    void expandableSegmentsServeEveryDevice() {
        Driver driver = Vendor.CUDA.started();
        try (OpenDevice here = new OpenDevice(Vendor.CUDA, driver, 0);
                OpenDevice there = new OpenDevice(Vendor.CUDA, driver, 3)) {
            ExpandableSegments segments = here.ability(ExpandableSegments.class);
            long page = segments.granularity(here.context);
            long host = here.keep(segments.reserve(here.context, page));
            here.keep(segments.commit(here.context, host, page));
            driver.copy(there.context, CopyKind.DEVICE_TO_HOST, there.memory(filled(8, 3)), host, 8, there.stream);
            assertThat(there.read(host, 8)).containsOnly(3);
        }
    }

    @Test
    void aContainerWithoutHostVirtualMemoryHasNoExpandableSegments() {
        CUDA.profile("container");
        try (OpenDevice device = new OpenDevice(Vendor.CUDA)) {
            assertThatThrownBy(() -> device.ability(ExpandableSegments.class).granularity(device.context))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContainingAll("cuMemCreate", "SYS_NICE");
        }
    }

    private static void copy(OpenDevice here, long source, OpenDevice there, long target) {
        here.ability(PeerCopies.class)
                .copyBetween(here.context, here.context, source, there.context, target, 64, here.stream);
    }
}
