package dev.hotbay.bench.internal.workers;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Copies to and from an accelerator, with pinned memory and with pageable, and within it. */
final class TransferWork {
    private final DeviceStream stream;
    private final MemorySegment noise;
    private final MemorySegment readBack;

    private TransferWork(DeviceStream stream, long bytes) {
        this.stream = stream;
        noise = CopyWork.noise(bytes);
        readBack = Arena.ofAuto().allocate(bytes);
    }

    static void run(Worker worker) {
        Device device = worker.device();
        long bytes = worker.arguments.number("bytes");
        try (DeviceStream stream = device.newStream();
                Buffer onDevice = device.allocate(bytes);
                Buffer beside = device.allocate(bytes);
                Buffer pinned = device.allocatePinned(bytes);
                Buffer pageable = worker.service(Devices.class).get("host:0").allocate(bytes)) {
            TransferWork work = new TransferWork(stream, bytes);
            Sampler up = worker.sampler();
            work.add(up, "pinned-up", pinned, onDevice);
            work.add(up, "pageable-up", pageable, onDevice);
            up.run();
            Sampler down = worker.sampler();
            work.add(down, "pinned-down", onDevice, pinned);
            work.add(down, "pageable-down", onDevice, pageable);
            work.add(down, "within", onDevice, beside);
            down.run();
        }
    }

    private void add(Sampler sampler, String name, Buffer source, Buffer target) {
        source.write(noise);
        target.fill((byte) 0);
        Sampler.Batch batch = calls -> {
            for (int call = 0; call < calls; call++) {
                stream.copy(source, target).await();
            }
        };
        sampler.add(name, batch, () -> {
            target.read(readBack);
            Worker.verify(readBack.mismatch(noise) < 0, "the copied bytes");
            target.fill((byte) 0);
        });
    }
}
