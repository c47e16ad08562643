package dev.hotbay.itests.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.Hotbay;
import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.itests.Command;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checkpoints in a process of their own that is short of disk or heap, or is killed. */
class HardshipTest {
    @TempDir
    Path folder;

    @TempDir
    Path scratch;

    @Test
    void aKilledSaveLeavesTheOldFileWhole() throws Exception {
        Path path = Files.writeString(folder.resolve("m.safetensors"), "old");
        try (Command.Running saver =
                inItsOwnJvm(List.of("env"), "save-and-pause", path).start()) {
            saver.awaitText("half way");
            saver.process().destroyForcibly().waitFor();
        }
        assertThat(path).hasContent("old");
        if (List.of("ext4", "xfs", "btrfs", "tmpfs")
                .contains(Files.getFileStore(folder).type())) {
            assertThat(folder.toFile().list()).containsExactly("m.safetensors");
        }
    }

    /** On a file system of 4 MiB, or, where this user may mount none, under a limit on the size of files. */
    @Test
    void aSaveThatRunsOutOfRoomLeavesTheOldFileWhole() {
        String mount = "unshare -rm sh -c 'mount -t tmpfs -o size=4m none \"$0\" && exec \"$@\"' \"$0\" \"$@\"";
        boolean mounts = Command.of("sh", "-c", mount, folder, "true").run().status() == 0;
        List<Object> wrapper = List.of("sh", "-c", mounts ? mount : "ulimit -f 16384 && exec \"$@\"", folder);
        assertThat(inItsOwnJvm(wrapper, "save", folder.resolve("m.safetensors"))
                        .run()
                        .succeeds()
                        .out())
                .contains(mounts ? "DiskFullException" : "EFBIG", "left [m.safetensors] holding old");
    }

    @Test
    void inputPastALimitIsRefusedByNameInASmallHeap() throws IOException {
        String empty = "{\"dtype\":\"U8\",\"shape\":[0],\"data_offsets\":[0,0]}";
        List<Path> files = List.of(
                write("tensors", "{", 1_000_001, n -> "\"" + n + "\":" + empty + ","),
                write("depth", "{\"a\":{\"x\":", 5000, _ -> "[".repeat(1000)),
                write("dimensions", "{\"a\":{\"shape\":[", 5000, _ -> "1,".repeat(1000)),
                write("name", "{\"", 40_000, _ -> "n".repeat(1000)),
                write("text", "{\"__metadata__\":{\"k\":\"", 40_000, _ -> "v".repeat(1000)),
                write("metadata", "{\"__metadata__\":{", 100_001, n -> "\"" + n + "\":\"" + "v".repeat(100) + "\","),
                write("tensors.json", "{\"weight_map\":{", 1_000_001, n -> "\"" + n + "\":\"s\","),
                write("shards.json", "{\"weight_map\":{", 10_001, n -> "\"" + n + "\":\"" + n + "\","));
        List<String> refusals = inItsOwnJvm(List.of("env"), "load", files.toArray(Path[]::new))
                .run()
                .succeeds()
                .out()
                .lines()
                .toList();
        List<String> limits = List.of(
                "1,000,000 tensors",
                "32 levels",
                "64 dimensions",
                "4,096 characters",
                "8,000,000 characters",
                "100,000 metadata entries",
                "1,000,000 tensors",
                "10,000 shards");
        assertThat(refusals)
                .zipSatisfy(limits, (refusal, limit) -> assertThat(refusal).contains("limit of " + limit));
    }

    private Path write(String name, String start, int count, IntFunction<String> part) throws IOException {
        Path path = folder.resolve(name);
        boolean header = !name.endsWith(".json");
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(path), 1 << 16)) {
            out.write(new byte[header ? Long.BYTES : 0]);
            out.write(start.getBytes(UTF_8));
            for (int n = 0; n < count; n++) {
                out.write(part.apply(n).getBytes(UTF_8));
            }
        }
        if (header) {
            try (var file = new RandomAccessFile(path.toFile(), "rw")) {
                file.writeLong(Long.reverseBytes(file.length() - Long.BYTES));
            }
        }
        return path;
    }

    private Command inItsOwnJvm(List<Object> wrapper, String job, Path... paths) {
        List<Object> line = new ArrayList<>(wrapper);
        line.addAll(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java"),
                "-Xmx64m",
                "-Djava.io.tmpdir=" + scratch,
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                Program.class.getName(),
                job));
        line.addAll(List.of(paths));
        return Command.of(line.removeFirst(), line.toArray());
    }

    static final class Program {
        private Program() {}

        static void main(String[] arguments) throws IOException {
            try (Hotbay hotbay = Hotbay.start()) {
                Checkpoints checkpoints = hotbay.service(Checkpoints.class);
                Device device = hotbay.service(Devices.class).get("host:0");
                for (int at = 1; at < arguments.length; at++) {
                    if (arguments[0].equals("load")) {
                        load(checkpoints, device, Path.of(arguments[at]));
                    } else {
                        save(checkpoints, device, Path.of(arguments[at]), arguments[0].endsWith("pause"));
                    }
                }
            }
        }

        private static void load(Checkpoints checkpoints, Device device, Path path) {
            try {
                checkpoints.load(path, device).close();
            } catch (CheckpointException e) {
                System.out.println(e.getMessage());
            }
        }

        private static void save(Checkpoints checkpoints, Device device, Path path, boolean pause) throws IOException {
            Files.writeString(path, "old");
            try (Tensor half = device.allocate(DataType.UINT8, 16 << 20)) {
                checkpoints.save(path, Map.of("a", half, "b", half), Map.of(), (done, _) -> {
                    if (pause && done > 0) {
                        System.out.println("half way");
                        new CompletableFuture<>().join();
                    }
                });
            } catch (HotbayException e) {
                System.out.println(e + " left "
                        + List.of(path.getParent().toFile().list()) + " holding " + Files.readString(path));
            }
        }
    }
}
