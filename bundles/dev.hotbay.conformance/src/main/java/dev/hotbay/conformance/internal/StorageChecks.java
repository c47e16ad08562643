package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectFilled;
import static dev.hotbay.conformance.internal.Expect.expectSoon;
import static dev.hotbay.conformance.internal.Expect.expectThrows;
import static dev.hotbay.conformance.internal.Trial.KIB;
import static dev.hotbay.conformance.internal.Trial.MIB;
import static dev.hotbay.conformance.internal.Trial.PATIENCE;

import dev.hotbay.checkpoint.Checkpoint;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.Submission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Files and device memory exchange exactly the bytes asked for, by whichever path there is. */
final class StorageChecks {
    private StorageChecks() {}

    static List<Check> all() {
        return List.of(
                Check.of("storage.reads-any-offset-and-length", StorageChecks::reads),
                Check.of("storage.writes-any-offset-and-length", StorageChecks::writes),
                Check.of("storage.runs-in-stream-order", StorageChecks::streamOrder),
                Check.of("storage.holds-its-buffer-and-file", StorageChecks::holds),
                Check.of("storage.short-transfer-is-an-error", StorageChecks::shortTransfer),
                Check.of("storage.buffers-and-streams-register", StorageChecks::registration),
                Check.of("storage.refuses-a-capture-unharmed", StorageChecks::capture),
                Check.alone("storage.stages-when-told-to", StorageChecks::staging),
                Check.of("checkpoint.loads-what-it-saved", StorageChecks::checkpoint));
    }

    private static void reads(Trial trial) throws IOException {
        byte[] data = pattern(5 * MIB + 77);
        StorageFile file = open(trial, data);
        DeviceStream stream = trial.stream();
        int[][] ranges = {{0, data.length}, {8192, 5000}, {4095, 2}, {data.length - 1, 1}, {13, 0}};
        for (int[] range : ranges) {
            byte[] expected = Arrays.copyOfRange(data, range[0], range[0] + range[1]);
            for (boolean onStream : new boolean[] {false, true}) {
                Buffer target = trial.own(trial.filled(range[1] + 3L, 0xFF).slice(3, range[1]));
                Submission read = onStream ? file.read(range[0], target, stream) : file.read(range[0], target);
                finish(trial, read);
                expectEqual("Bytes done", range[1], read.bytesDone());
                expectEqual("The range " + Arrays.toString(range), expected, target.toByteArray());
                expect(!read.route().reason().isBlank(), "The path has no reason.");
            }
        }
    }

    private static void writes(Trial trial) throws IOException {
        byte[] expected = pattern(20_000);
        StorageFile file = open(trial, expected);
        finish(trial, file.write(4093, trial.filled(5000, 0xA1)));
        finish(trial, file.write(19_999, trial.filled(1, 0xB2), trial.stream()));
        file.force();
        Arrays.fill(expected, 4093, 9093, (byte) 0xA1);
        expected[19_999] = (byte) 0xB2;
        expectEqual("The file", expected, Files.readAllBytes(file.path()));
    }

    private static void streamOrder(Trial trial) throws IOException {
        StorageFile file = open(trial, new byte[0]);
        DeviceStream stream = trial.stream();
        Buffer source = trial.filled(64 * KIB, 1);
        Buffer target = trial.filled(64 * KIB, 2);
        Buffer copy = trial.filled(64 * KIB, 3);
        Runnable resume = trial.stall(stream);
        stream.fill(source, (byte) 9);
        Submission write = file.write(0, source, stream);
        Submission read = file.read(0, target, stream);
        stream.copy(target, copy);
        expect(!write.isDone() && file.size() == 0, "A write overtook earlier work on its stream.");
        resume.run();
        stream.mark().await(PATIENCE);
        finish(trial, write);
        finish(trial, read);
        expectFilled("What went through the file", 9, copy);
    }

    private static void holds(Trial trial) throws Exception {
        StorageFile file = open(trial, new byte[0]);
        DeviceStream stream = trial.stream();
        Buffer source = trial.filled(64 * KIB, 0x11);
        Runnable resume = trial.stall(stream);
        Submission write = file.write(0, source, stream);
        source.close();
        file.close();
        trial.filled(64 * KIB, 0x22).close();
        resume.run();
        stream.synchronize();
        finish(trial, write);
        byte[] expected = new byte[64 * KIB];
        Arrays.fill(expected, (byte) 0x11);
        expectEqual("The file", expected, Files.readAllBytes(file.path()));
        expectSoon("Bytes held afterwards", 0, trial.device().scope()::usedBytes);
    }

    private static void shortTransfer(Trial trial) throws IOException {
        StorageFile file = open(trial, pattern(10_000));
        Buffer target = trial.filled(4096, 0);
        Submission plain = file.read(8192, target);
        expectThrows("A read past the end", StorageException.class, () -> finish(trial, plain));
        Submission queued = file.read(8192, target, trial.stream());
        expectThrows("A queued read past the end", StorageException.class, () -> finish(trial, queued));
    }

    private static void registration(Trial trial) throws IOException {
        Storage storage = trial.service(Storage.class);
        byte[] data = pattern(8 * KIB);
        StorageFile file = open(trial, data);
        DeviceStream stream = trial.stream();
        Buffer whole = trial.filled(MIB, 0);
        Buffer part = trial.own(whole.slice(12 * KIB, data.length));
        for (int round = 0; round < 2; round++) {
            try (Lease _ = storage.register(whole);
                    Lease _ = storage.register(stream)) {
                stream.fill(part, (byte) 0);
                finish(trial, file.read(0, part, stream));
                expectEqual("A part of a registered buffer", data, part.toByteArray());
            }
        }
        Buffer pinned = trial.own(trial.device().allocatePinned(KIB));
        expectThrows("Registering pinned memory", IllegalArgumentException.class, () -> storage.register(pinned));
    }

    private static void capture(Trial trial) throws IOException {
        StorageFile file = open(trial, pattern(KIB));
        DeviceStream stream = trial.stream();
        Buffer target = trial.filled(KIB, 0);
        Capture capture = trial.own(stream.beginCapture());
        stream.fill(target, (byte) 5);
        expectThrows("File I/O in a capture", IllegalStateException.class, () -> file.read(0, target, stream));
        trial.own(capture.end()).replay(stream).await(PATIENCE);
        expectFilled("The graph's work", 5, target);
    }

    private static void staging(Trial trial) throws IOException {
        byte[] data = pattern(MIB + 5);
        StorageFile file = open(trial, data);
        trial.configure("hotbay.storage", Map.of("direct", "off", "chunk_bytes", "64KiB"));
        Buffer target = trial.filled(data.length, 0);
        Submission read = file.read(0, target);
        finish(trial, read);
        expectEqual(
                "The path",
                trial.device().isHost() ? Route.Kind.DIRECT : Route.Kind.STAGED,
                read.route().kind());
        expectEqual("The bytes", data, target.toByteArray());
    }

    private static void checkpoint(Trial trial) throws IOException {
        Checkpoints checkpoints = trial.service(Checkpoints.class);
        Path path = trial.folder().resolve("model.safetensors");
        Tensor matrix = trial.own(trial.device().allocate(DataType.FLOAT32, 2, 3));
        matrix.write(new float[] {1, 2, 3, 4, 5, 6});
        Tensor column = trial.own(matrix.slice(1, 1, 2));
        checkpoints.save(path, Map.of("matrix", matrix, "column", column), Map.of("step", "7"));
        Weights weights = trial.own(checkpoints.load(path, trial.device()));
        trial.route(weights.route().toString());
        expectEqual(
                "The matrix", matrix.toFloatArray(), weights.tensor("matrix").toFloatArray());
        expectEqual("The column", new float[] {2, 5}, weights.tensor("column").toFloatArray());
        expectEqual("The metadata", Map.of("step", "7"), weights.metadata());
        Checkpoint opened = trial.own(checkpoints.open(path, trial.device()));
        expectEqual(
                "A slice",
                new float[] {2, 3, 5, 6},
                trial.own(opened.read("matrix", 1, 1, 3)).toFloatArray());
    }

    /** Waits for a transfer, and notes its route however it ends. */
    static void finish(Trial trial, Submission transfer) {
        try {
            transfer.await(PATIENCE);
        } finally {
            trial.route(transfer.route().toString());
        }
    }

    static StorageFile open(Trial trial, byte[] contents) throws IOException {
        Storage storage = trial.service(Storage.class);
        Path path = Files.write(trial.folder().resolve("data"), contents);
        return trial.own(storage.open(path, Storage.Mode.WRITE, trial.device().scope()));
    }

    /** A prime period, so that a range from the wrong page or block differs. */
    static byte[] pattern(int length) {
        byte[] bytes = new byte[length];
        for (int at = 0; at < length; at++) {
            bytes[at] = (byte) (at % 251);
        }
        return bytes;
    }
}
