package dev.hotbay.itests.drivers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Live;
import dev.hotbay.pinned.PinnedPool;
import dev.hotbay.rig.Rig;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Ownership where the vendor's own stream is what is late. */
class StalledStreamTest extends OnEmulators {
    private static final int BYTES = 1 << 20;

    @ParameterizedTest
    @EnumSource
    void aPinnedBlockIsNotReusedBeforeItsUploadEnds(Vendor vendor) {
        try (Rig rig = Rig.of(vendor.driver());
                DeviceStream stream = rig.device().newStream();
                Buffer target = rig.device().allocate(BYTES)) {
            PinnedPool pool = rig.pinned(rig.device());
            vendor.emulator.stall(stream.handle());
            long first;
            Completion upload;
            try (Buffer staging = pool.acquire(BYTES)) {
                first = staging.address();
                staging.fill((byte) 0x11);
                upload = stream.copy(staging, target);
            }
            assertThatThrownBy(() -> upload.await(Duration.ofMillis(5))).isInstanceOf(WaitTimeoutException.class);
            try (Buffer next = pool.acquire(BYTES)) {
                assertThat(next.address()).isNotEqualTo(first);
                next.fill((byte) 0x22);
                vendor.emulator.release(stream.handle());
                upload.await(PATIENCE);
                assertThat(target.toByteArray()).isEqualTo(filled(BYTES, 0x11));
                try (Buffer again = pool.acquire(BYTES)) {
                    assertThat(again.address()).isEqualTo(first);
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void deviceMemoryUnderQueuedWorkIsNeitherReusedNorFreed(Vendor vendor) {
        try (Rig rig = Rig.of(vendor.driver());
                DeviceStream stream = rig.device().newStream()) {
            Device device = rig.device();
            vendor.emulator.stall(stream.handle());
            try (Buffer doomed = device.allocate(BYTES)) {
                stream.fill(doomed, (byte) 0x11);
            }
            long blocks = vendor.emulator.live(Live.DEVICE_BLOCKS);
            device.cache().emptyCache();
            assertThat(vendor.emulator.live(Live.DEVICE_BLOCKS)).isEqualTo(blocks);
            try (Buffer next = device.allocateZeroed(BYTES)) {
                vendor.emulator.release(stream.handle());
                stream.synchronize();
                assertThat(next.toByteArray()).isEqualTo(new byte[BYTES]);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void releasesAndAllocationsDuringACaptureLeaveItValid(Vendor vendor) {
        Emulator emulator = vendor.emulator;
        try (Rig rig = Rig.of(vendor.driver());
                DeviceStream captured = rig.device().newStream();
                DeviceStream stalled = rig.device().newStream();
                Buffer result = rig.device().allocate(BYTES)) {
            Device device = rig.device();
            PinnedPool pool = rig.pinned(device);
            Buffer idle = device.allocate(32 * BYTES); // Large enough for a segment of its own.
            emulator.stall(stalled.handle());
            try (Buffer pending = device.allocate(BYTES)) {
                stalled.fill(pending, (byte) 1);
            }
            try (Capture capture = captured.beginCapture()) {
                long blocks = emulator.live(Live.DEVICE_BLOCKS);
                onNewThread(() -> {
                    idle.close();
                    device.cache().emptyCache();
                });
                emulator.release(stalled.handle());
                try (Buffer staging = pool.acquire(BYTES, captured)) {
                    staging.fill((byte) 7);
                    captured.copy(staging, result);
                }
                assertThat(emulator.live(Live.DEVICE_BLOCKS)).isEqualTo(blocks);
                try (Graph graph = capture.end()) {
                    assertThat(waitUntil(() -> emulator.live(Live.DEVICE_BLOCKS) < blocks))
                            .isTrue();
                    try (Buffer other = pool.acquire(BYTES)) {
                        other.fill((byte) -1);
                        graph.replay(captured).await(PATIENCE);
                    }
                    assertThat(result.toByteArray()).isEqualTo(filled(BYTES, 7));
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ASCEND"})
    void anExpandablePoolTakesItsPagesFromTheVendor(Vendor vendor) {
        long before = vendor.emulator.live(Live.PHYSICAL_BLOCKS);
        try (Rig rig = Rig.of(vendor.driver());
                DeviceStream stream = rig.device().newStream();
                Buffer source = rig.device().allocate(3 * BYTES);
                Buffer target = rig.pinned(rig.device(), Map.of("pin_memory_expandable_segments", "true"))
                        .acquire(3 * BYTES)) {
            assertThat(vendor.emulator.live(Live.PHYSICAL_BLOCKS)).isGreaterThan(before);
            stream.fill(source, (byte) 9);
            stream.copy(source, target).await(PATIENCE);
            assertThat(target.toByteArray()).isEqualTo(filled(3 * BYTES, 9));
        }
    }
}
