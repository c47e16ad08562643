package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectThrows;
import static dev.hotbay.conformance.internal.Trial.PATIENCE;

import dev.hotbay.core.Completion;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.CompilationException;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Kernel;
import dev.hotbay.device.KernelModule;
import dev.hotbay.device.LaunchShape;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The kernels of {@code kernels.cl} compute what they should, in their stream's order, wherever they can be compiled. */
final class KernelChecks {
    private static final Set<String> KNOWN_LANGUAGES = Set.of("cuda", "rocm", "opencl");
    private static final LaunchShape ONE_THREAD = LaunchShape.of(1, 1);
    /** With these for each of a backlog's copies, the slow kernel runs from milliseconds to about a second. */
    private static final int ROUNDS_PER_COPY = 1 << 17;

    private final Trial trial;
    private final Device device;
    private final KernelModule module;
    private final DeviceStream stream;

    private KernelChecks(Trial trial) throws IOException {
        this.trial = trial;
        device = trial.device();
        module = trial.own(compile(device));
        stream = trial.stream();
        trial.route(device.kind() + " kernels");
    }

    static List<Check> all() {
        return List.of(
                check("kernel.takes-every-kind-of-argument", KernelChecks::arguments),
                check("kernel.runs-in-three-dimensions-with-shared-memory", KernelChecks::shapes),
                check("kernel.mistakes-are-refused-by-name", KernelChecks::mistakes),
                check("kernel.other-work-waits-for-a-slow-one", KernelChecks::slowKernel),
                check("kernel.launches-and-graphs-hold-their-module", KernelChecks::lifetimes));
    }

    private static Check check(String name, Consumer<KernelChecks> body) {
        return Check.of(name, trial -> body.accept(new KernelChecks(trial)));
    }

    private static KernelModule compile(Device device) throws IOException {
        try (InputStream source = Objects.requireNonNull(KernelChecks.class.getResourceAsStream("kernels.cl"))) {
            return device.compile(new String(source.readAllBytes(), StandardCharsets.UTF_8));
        } catch (UnavailableException absent) {
            throw new Trial.Skipped(String.valueOf(absent.getMessage()));
        } catch (CompilationException refused) {
            if (KNOWN_LANGUAGES.contains(device.kind())) {
                throw refused;
            }
            throw new Trial.Skipped("The kit's kernels are in CUDA C++, HIP and OpenCL C, and this driver takes none.");
        }
    }

    private void arguments() {
        Tensor echoed = trial.own(device.allocate(DataType.INT64, 6));
        long wide = 0x0123_4567_89ab_cdefL;
        stream.launchUnchecked(
                        module.kernel("echo"),
                        ONE_THREAD,
                        (byte) -3,
                        echoed,
                        (short) -300,
                        wide,
                        (byte) 5,
                        -2.25f,
                        -70_000)
                .await(PATIENCE);
        expectEqual(
                "The arguments that a kernel saw", new long[] {-3, -300, wide, 5, -9, -70_000}, echoed.toLongArray());

        float[] values = new float[1000];
        float[] expected = new float[values.length];
        for (int i = 0; i < values.length; i++) {
            values[i] = i;
            expected[i] = i >= 3 && i < 903 ? i * -1.5f : i;
        }
        Buffer whole = trial.own(device.upload(MemorySegment.ofArray(values)));
        Buffer part = trial.own(whole.slice(3L * Float.BYTES, 900L * Float.BYTES));
        stream.launchUnchecked(module.kernel("scale"), LaunchShape.covering(900, 64), part, 900, -1.5f)
                .await(PATIENCE);
        expectEqual("A buffer of which a slice was scaled", expected, whole.toFloatArray());
    }

    private void shapes() {
        int width = 2 * 4;
        int height = 3 * 2;
        int count = width * height * 5 * 3;
        Buffer places = trial.filled((long) count * Integer.BYTES, -1);
        stream.launchUnchecked(
                        module.kernel("locate"), ONE_THREAD.withGrid(2, 3, 5).withBlock(4, 2, 3), places)
                .await(PATIENCE);
        expectEqual(
                "The places of the threads in their blocks",
                IntStream.range(0, count)
                        .map(i -> 100 * (i / width / height % 3) + 10 * (i / width % 2) + i % 4)
                        .toArray(),
                places.toIntArray());

        int block = 128;
        Buffer values = trial.own(device.upload(
                MemorySegment.ofArray(IntStream.range(0, 3 * block).toArray())));
        LaunchShape tiled = LaunchShape.of(3, block).withSharedBytes((long) block * Integer.BYTES);
        stream.launchUnchecked(module.kernel("mirror"), tiled, values).await(PATIENCE);
        expectEqual(
                "Blocks that were reversed through shared memory",
                IntStream.range(0, 3 * block).map(i -> i ^ (block - 1)).toArray(),
                values.toIntArray());
    }

    private void mistakes() {
        String log = expectThrows("Wrong source", CompilationException.class, () -> device.compile("#error misspelt"))
                .log();
        expect(log.contains("misspelt"), "The compiler's log does not name the mistake: " + log);
        String message = String.valueOf(
                expectThrows("An unknown kernel", IllegalArgumentException.class, () -> module.kernel("absent"))
                        .getMessage());
        expect(message.contains("absent"), "The error does not name the unknown kernel: " + message);

        // The largest block that is let through must be one that the device takes.
        Kernel scale = module.kernel("scale");
        Buffer value = trial.own(device.upload(MemorySegment.ofArray(new float[] {3})));
        expectThrows(
                "A block that is too large",
                IllegalArgumentException.class,
                () -> stream.launchUnchecked(scale, LaunchShape.of(1, scale.maxThreadsPerBlock() + 1), value, 1, 5f));
        stream.launchUnchecked(scale, LaunchShape.of(1, scale.maxThreadsPerBlock()), value, 1, 2f)
                .await(PATIENCE);
        expectEqual("What the largest block computed", new float[] {6}, value.toFloatArray());
    }

    private void slowKernel() {
        Kernel churn = module.kernel("churn");
        DeviceStream consumer = trial.stream();
        Buffer state = trial.filled(Integer.BYTES, 0);
        Buffer after = trial.filled(Integer.BYTES, 0);
        Buffer beside = trial.filled(Integer.BYTES, 0);
        boolean conclusive = Backlog.tryLengthening(copies -> {
            int rounds = copies * ROUNDS_PER_COPY;
            int[] expected = {churned(copies, rounds)};
            state.write(new int[] {copies});
            Completion slow = stream.launchUnchecked(churn, ONE_THREAD, state, rounds);
            consumer.waitFor(slow);
            Completion consumed = consumer.copy(state, beside);
            Completion followed = stream.copy(state, after);
            Backlog.giveHeadStart();
            boolean pending = !slow.isDone();
            slow.await(PATIENCE);
            expectEqual("A slow kernel's result once it was waited for", expected, state.toIntArray());
            consumed.await(PATIENCE);
            expectEqual("What a stream read that waited for a slow kernel", expected, beside.toIntArray());
            followed.await(PATIENCE);
            expectEqual("What a slow kernel's own stream read next", expected, after.toIntArray());
            return pending;
        });
        expect(conclusive, "A kernel of millions of rounds counted as done as soon as it was queued.");
    }

    private void lifetimes() {
        Kernel churn = module.kernel("churn");
        Buffer state = trial.own(device.upload(MemorySegment.ofArray(new int[] {1})));
        Graph graph;
        try (Capture capture = stream.beginCapture();
                Buffer temporary = stream.allocate(Integer.BYTES)) {
            stream.copy(state, temporary);
            stream.launchUnchecked(churn, ONE_THREAD, temporary, 10);
            stream.copy(temporary, state);
            graph = capture.end();
        }
        trial.own(graph::reset);
        expectEqual("Memory after a launch was captured", new int[] {1}, state.toIntArray());

        Runnable resume = trial.stall(stream);
        stream.launchUnchecked(churn, ONE_THREAD, state, 5);
        module.close();
        expectThrows(
                "A launch from a closed module",
                IllegalStateException.class,
                () -> stream.launchUnchecked(churn, ONE_THREAD, state, 1));
        resume.run();
        graph.replay(stream);
        graph.replay(stream).await(PATIENCE);
        expectEqual(
                "A launch and two replays after their module closed", new int[] {churned(1, 25)}, state.toIntArray());
    }

    /** The kernel's own xorshift. */
    private static int churned(int seed, int rounds) {
        int x = seed;
        for (int round = 0; round < rounds; round++) {
            x ^= x << 13;
            x ^= x >>> 17;
            x ^= x << 5;
        }
        return x;
    }
}
