package dev.hotbay.itests.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.checkpoint.Checkpoint;
import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.itests.Command;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.Storage.Mode;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.Submission;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checkpoints in a process of their own, under the usual limit of 1,024 open files. */
class DescriptorLimitTest {
    private static final int SHARDS = 1_200;

    @Test
    void shortagesPassWithoutATraceAndMoreShardsThanDescriptorsLoad(@TempDir Path folder) {
        Assumptions.assumeTrue(Emulator.CUDA.isAvailable(), "Run cnf/setup/headers.sh.");
        Command.of(
                        "sh",
                        "-c",
                        "ulimit -n 1024 && exec \"$@\"",
                        "sh",
                        Path.of(System.getProperty("java.home"), "bin", "java"),
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        DescriptorLimitTest.class.getName(),
                        folder)
                .run()
                .succeeds();
    }

    static void main(String[] arguments) throws IOException {
        Path folder = Path.of(arguments[0]);
        try (var stack = new EmulatedStack(Emulator.CUDA, Map.of())) {
            Checkpoints checkpoints = stack.hotbay.service(Checkpoints.class);
            firstUseInAShortage(stack, folder);
            saveInAShortage(stack, checkpoints, folder.resolve("saved"));
            loadManyShards(stack, checkpoints, Files.createDirectory(folder.resolve("shards")));
        }
    }

    /** The library is not loaded yet, and then the file not registered. */
    private static void firstUseInAShortage(EmulatedStack stack, Path folder) throws IOException {
        Path path = Files.write(folder.resolve("data"), new byte[] {7});
        for (int round = 0; round < 2; round++) {
            try (StorageFile file = stack.open(path, Mode.READ);
                    Buffer buffer = stack.device.allocateZeroed(1)) {
                Submission staged;
                try (var _ = new Shortage(0)) {
                    staged = file.read(0, buffer);
                    staged.await();
                }
                assertThat(staged.route().kind()).isEqualTo(Route.Kind.STAGED);
                assertThat(buffer.toByteArray()).containsExactly(7);
                Submission direct = file.read(0, buffer);
                direct.await();
                assertThat(direct.route().kind()).as("%s", direct.route()).isEqualTo(Route.Kind.DIRECT);
            }
            stack.awaitNothingHeld();
        }
    }

    private static void saveInAShortage(EmulatedStack stack, Checkpoints checkpoints, Path path) throws IOException {
        int failures = 0;
        try (Tensor tensor = stack.device.allocate(DataType.INT32, 1)) {
            for (int free = 0; free < 4; free++) {
                Files.writeString(path, "old");
                boolean saved = false;
                try (var _ = new Shortage(free)) {
                    checkpoints.save(path, Map.of("t", tensor), Map.of());
                    saved = true;
                } catch (HotbayException e) {
                    assertThat(e).hasMessageContaining("EMFILE");
                    failures++;
                }
                assertThat(Files.size(path) > 3)
                        .as("replaced, with %d free", free)
                        .isEqualTo(saved);
            }
        }
        assertThat(failures).isBetween(1, 3);
    }

    private static void loadManyShards(EmulatedStack stack, Checkpoints checkpoints, Path folder) throws IOException {
        for (int number = 1; number <= SHARDS; number++) {
            byte[] header =
                    ("{\"" + number + "\":{\"dtype\":\"I32\",\"shape\":[1],\"data_offsets\":[0,4]}}").getBytes(UTF_8);
            ByteBuffer file = ByteBuffer.allocate(header.length + 12).order(ByteOrder.LITTLE_ENDIAN);
            Files.write(
                    shard(folder, number),
                    file.putLong(header.length).put(header).putInt(number).array());
        }
        try (Weights weights = checkpoints.load(folder, stack.device);
                Checkpoint opened = checkpoints.open(folder, stack.device)) {
            assertThat(weights.contents()).hasSize(SHARDS);
            for (int number = 1; number <= SHARDS; number += 101) {
                assertThat(weights.tensor("" + number).toIntArray()).containsExactly(number);
            }
            Files.move(shard(folder, 2), shard(folder, 1), StandardCopyOption.REPLACE_EXISTING);
            Files.move(shard(folder, 1101), shard(folder, 1100), StandardCopyOption.REPLACE_EXISTING);
            try (Tensor stillOpen = opened.read("1");
                    Tensor reopened = opened.read("1199")) {
                assertThat(stillOpen.toIntArray()).containsExactly(1);
                assertThat(reopened.toIntArray()).containsExactly(1199);
            }
            assertThatThrownBy(() -> opened.read("1100"))
                    .isInstanceOf(CheckpointException.class)
                    .hasMessageContaining("has changed");
        }
    }

    private static Path shard(Path folder, int number) {
        return folder.resolve(String.format(Locale.ROOT, "model-%05d-of-%05d.safetensors", number, SHARDS));
    }

    /** Takes all descriptors but a few. */
    private static final class Shortage implements AutoCloseable {
        private final Deque<FileInputStream> taken = new ArrayDeque<>();

        Shortage(int free) throws IOException {
            try {
                while (true) {
                    taken.push(new FileInputStream("/dev/null"));
                }
            } catch (IOException exhausted) {
                for (int left = free; left > 0; left--) {
                    taken.pop().close();
                }
            }
        }

        @Override
        public void close() throws IOException {
            for (FileInputStream stream : taken) {
                stream.close();
            }
        }
    }
}
