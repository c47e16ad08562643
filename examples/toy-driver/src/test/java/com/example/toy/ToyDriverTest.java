package com.example.toy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.Hotbay;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.MemoryKind;
import org.junit.jupiter.api.Test;

/** A first look. The thorough test is {@code hotbay verify}. */
class ToyDriverTest {
    @Test
    void aDriverOnTheClassPathGivesADeviceWithStreams() {
        try (Hotbay hotbay = Hotbay.start()) {
            Device toy = hotbay.service(Devices.class).get("toy:0");
            try (DeviceStream stream = toy.newStream();
                    Buffer buffer = toy.allocate(3)) {
                stream.fill(buffer, (byte) -7).await();

                assertThat(buffer.kind()).isEqualTo(MemoryKind.DEVICE);
                assertThat(buffer.toByteArray()).containsExactly(-7, -7, -7);
            }
        }
    }
}
