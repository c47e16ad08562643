package dev.hotbay.bench.internal.workers;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import java.util.List;
import java.util.stream.IntStream;

/** A run of small fills until the device has done them: as one replay of a graph, and as separate calls. */
final class ReplayWork {
    private static final int BYTES = 256;

    private ReplayWork() {}

    static void run(Worker worker) {
        Device device = worker.device();
        long fills = worker.arguments.number("fills");
        try (DeviceStream stream = device.newStream();
                Buffer all = device.allocateZeroed(fills * BYTES)) {
            List<Buffer> parts = IntStream.range(0, (int) fills)
                    .mapToObj(index -> all.slice((long) index * BYTES, BYTES))
                    .toList();
            Runnable separately = () -> {
                for (int index = 0; index < parts.size(); index++) {
                    stream.fill(parts.get(index), (byte) (index + 1));
                }
            };
            Runnable check = () -> {
                byte[] bytes = all.toByteArray();
                for (int index = 0; index < bytes.length; index++) {
                    Worker.verify(bytes[index] == (byte) (index / BYTES + 1), "a filled byte");
                }
                all.fill((byte) 0);
            };
            try (Graph graph = capture(stream, separately)) {
                worker.sampler()
                        .add("hotbay", awaited(stream, () -> graph.replay(stream)), check)
                        .add("peer", awaited(stream, separately), check)
                        .run();
            } finally {
                parts.forEach(Buffer::close);
            }
        }
    }

    private static Graph capture(DeviceStream stream, Runnable work) {
        try (Capture capture = stream.beginCapture()) {
            work.run();
            return capture.end();
        }
    }

    private static Sampler.Batch awaited(DeviceStream stream, Runnable work) {
        return calls -> {
            for (int call = 0; call < calls; call++) {
                work.run();
                stream.synchronize();
            }
        };
    }
}
