package dev.hotbay.itests.storage;

import static dev.hotbay.itests.storage.DirectStorageTest.pattern;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Knob;
import dev.hotbay.emulators.Live;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.Storage.Mode;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.Submission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What the real cuFile and hipFile do badly, and how Hotbay keeps clear of it. */
@Timeout(120)
class VendorLimitsTest {
    private static final Emulator CUDA = Emulator.CUDA;
    private static final Emulator ROCM = Emulator.ROCM;
    private static final int PAGE = 4096;
    private static final byte[] DATA = pattern(16 * PAGE);

    private Path path;

    @BeforeEach
    void write(@TempDir Path folder) throws IOException {
        path = Files.write(folder.resolve("data"), DATA);
    }

    @Test
    void cuFileWithoutADirectPathIsPassedOverUntilARescanFindsOne() throws Exception {
        try (var stack = new EmulatedStack(CUDA, Map.of());
                StorageFile file = stack.open(path, Mode.READ);
                Buffer buffer = stack.device.allocate(DATA.length)) {
            CUDA.set(Knob.NO_NVIDIA_FS, 1);
            Route route = await(file.read(0, buffer));
            assertThat(route.kind()).isEqualTo(Route.Kind.STAGED);
            assertThat(route.reason()).contains("nvidia-fs");
            assertThat(buffer.toByteArray()).isEqualTo(DATA);
            assertThat(CUDA.calls("cuFileHandleRegister") + CUDA.calls("cuFileRead"))
                    .isZero();
            try (var _ = stack.requireDirect(() -> await(file.read(0, buffer)))) {
                assertThatThrownBy(() -> file.read(0, buffer))
                        .isInstanceOf(StorageException.class)
                        .hasMessageContaining("nvidia-fs");
            }

            CUDA.set(Knob.NO_NVIDIA_FS, 0);
            ((StatusSource) stack.storage).rescan();
            assertThat(await(file.read(0, buffer)).kind()).isEqualTo(Route.Kind.DIRECT);
            assertThat(CUDA.calls("cuFileDriverOpen")).isOne();
        }
    }

    @Test
    void streamCallsThatMoveNothingAreMadeUpForAndThenLeftAlone() {
        try (var stack = new EmulatedStack(CUDA, Map.of());
                StorageFile file = stack.open(path, Mode.READ);
                Buffer buffer = stack.device.allocate(DATA.length);
                DeviceStream stream = stack.device.newStream()) {
            // Nothing moves at the end of a file either, which says nothing about the calls.
            assertThatThrownBy(file.read(DATA.length, buffer, stream)::await).hasMessageContaining("end of the file");
            assertThat(await(file.read(0, buffer, stream)).reason()).isEqualTo("by cufile");

            CUDA.set(Knob.NO_CUFILE_JSON, 1);
            for (int round = 0; round < 3; round++) {
                stream.fill(buffer, (byte) 0);
                assertThat(await(file.read(0, buffer, stream)).reason()).contains("blocking calls", "cufile.json");
                assertThat(buffer.toByteArray()).isEqualTo(DATA);
            }
            assertThat(CUDA.calls("cuFileReadAsync")).isEqualTo(3);
        }
    }

    @Test
    void cuFilesErrorsAreReadAsItMeansThem() {
        try (var stack = new EmulatedStack(CUDA, Map.of());
                StorageFile file = stack.open(path, Mode.READ);
                StorageFile inContainer = stack.open(path, Mode.READ);
                Buffer buffer = stack.device.allocate(DATA.length);
                DeviceStream stream = stack.device.newStream()) {
            CUDA.fail("cuFileHandleRegister", 5027);
            assertThat(await(inContainer.read(0, buffer)).reason()).contains("/run/udev");

            CUDA.set(Knob.TRANSFER_ERROR, 5);
            assertThat(await(file.read(0, buffer, stream)).reason()).contains("EIO");
        }
    }

    @Test
    void hipFileGetsOnlyAlignedRangesAndSoBreaksNoCapture() throws IOException {
        var random = new Random(3);
        byte[] expected = DATA.clone();
        try (var stack = new EmulatedStack(ROCM, Map.of("storage.chunk_bytes", "20KiB"));
                StorageFile file = stack.open(path, Mode.WRITE);
                Buffer buffer = stack.allocateAligned(DATA.length);
                Buffer other = stack.device.allocate(8);
                DeviceStream stream = stack.device.newStream();
                Capture capture = stream.beginCapture()) {
            stream.fill(other, (byte) 1);
            for (int round = 0; round < 40; round++) {
                int size = 1 + random.nextInt(6 * PAGE);
                int from = random.nextInt(8 * PAGE);
                int to = from % PAGE + random.nextInt(8) * PAGE;
                try (Buffer part = buffer.slice(round % 4 == 0 ? random.nextInt(PAGE) : from % PAGE, size)) {
                    await(file.read(from, part));
                    await(file.write(to, part));
                }
                System.arraycopy(Arrays.copyOfRange(expected, from, from + size), 0, expected, to, size);
            }
            try (Graph graph = capture.end()) {
                graph.replay(stream).await();
            }
            assertThat(ROCM.calls("hipMemcpy")).isZero();
            assertThat(ROCM.calls("hipFileRead")).isPositive();
            assertThat(ROCM.calls("hipFileWrite")).isPositive();
            try (Buffer odd = buffer.slice(0, PAGE + 1)) {
                assertThat(await(file.read(0, odd)).toString()).contains("staged", "aligned to 4096");
            }
        }
        assertThat(Files.readAllBytes(path)).isEqualTo(expected);
    }

    @Test
    void hipFilesStreamCallsAreLeftAloneByDefault() {
        try (var stack = new EmulatedStack(ROCM, Map.of());
                StorageFile file = stack.open(path, Mode.READ);
                Buffer buffer = stack.allocateAligned(DATA.length);
                DeviceStream stream = stack.device.newStream()) {
            long pinned = ROCM.live(Live.PINNED_BYTES);
            ROCM.stall(stream.handle());
            Submission read = file.read(0, buffer, stream);
            long pinnedWhileQueued = ROCM.live(Live.PINNED_BYTES);
            ROCM.releaseAll();
            assertThat(await(read).reason()).contains("blocking calls", "storage.hipfile.async");
            assertThat(pinnedWhileQueued).isEqualTo(pinned);
            assertThat(buffer.toByteArray()).isEqualTo(DATA);
            assertThat(ROCM.calls("hipFileReadAsync")).isZero();
        }
    }

    private static Route await(Submission transfer) {
        transfer.await();
        return transfer.route();
    }
}
