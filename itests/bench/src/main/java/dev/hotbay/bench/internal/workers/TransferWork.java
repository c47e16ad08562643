package dev.hotbay.bench.internal.workers;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** Copies to and from an accelerator, with pinned memory and with pageable. */
final class TransferWork {
    private TransferWork() {}

    static void run(Worker worker) {
        Device device = worker.device();
        long bytes = worker.arguments.number("bytes");
        MemorySegment noise = CopyWork.noise(bytes);
        MemorySegment readBack = Arena.ofAuto().allocate(bytes);
        try (DeviceStream stream = device.newStream();
                Buffer onDevice = device.allocate(bytes);
                Buffer pinned = device.allocatePinned(bytes);
                Buffer pageable = worker.service(Devices.class).get("host:0").allocate(bytes)) {
            for (boolean up : new boolean[] {true, false}) {
                Sampler sampler = worker.sampler();
                for (Buffer host : List.of(pinned, pageable)) {
                    Buffer source = up ? host : onDevice;
                    Buffer target = up ? onDevice : host;
                    source.write(noise);
                    target.fill((byte) 0);
                    Sampler.Batch batch = calls -> {
                        for (int call = 0; call < calls; call++) {
                            stream.copy(source, target).await();
                        }
                    };
                    sampler.add((host.isPinned() ? "pinned" : "pageable") + (up ? "-up" : "-down"), batch, () -> {
                        target.read(readBack);
                        Worker.verify(readBack.mismatch(noise) < 0, "the copied bytes");
                        target.fill((byte) 0);
                    });
                }
                sampler.run();
            }
        }
    }
}
