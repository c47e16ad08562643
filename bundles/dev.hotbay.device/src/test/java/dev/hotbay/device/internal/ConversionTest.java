package dev.hotbay.device.internal;

import static dev.hotbay.device.internal.TestDevice.PATIENCE;
import static dev.hotbay.dlpack.DataType.BFLOAT16;
import static dev.hotbay.dlpack.DataType.FLOAT16;
import static dev.hotbay.dlpack.DataType.FLOAT32;
import static dev.hotbay.dlpack.DataType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.internal.TestDevice.Sort;
import dev.hotbay.dlpack.DataType;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ConversionTest {
    @ParameterizedTest
    @EnumSource
    void stridedEndsAreConvertedAndTheirGapsLeftAlone(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                Tensor source = test.device.allocate(FLOAT32, 2, 3);
                Tensor transposed = source.permute(1, 0);
                Tensor halves = test.device.allocate(FLOAT16, 3, 2);
                Tensor doubles = test.device.allocate(FLOAT64, 3, 3);
                Tensor columns = doubles.slice(1, 1, 3)) {
            source.write(new float[] {1, 2, 3, 2049, 1e6f, -0x1p-24f});
            doubles.fill((byte) 0);
            transposed.convertTo(halves);
            halves.convertTo(columns);
            assertThat(doubles.toDoubleArray())
                    .containsExactly(0, 1, 2048, 0, 2, Double.POSITIVE_INFINITY, 0, 3, -0x1p-24);
        }
    }

    @Test
    void manyTilesCrossFromOneDeviceToAnotherWhole() {
        double[] values = IntStream.range(0, 3 * 400_001).asDoubleStream().toArray();
        try (TestDevice gpu = new TestDevice(Sort.GPU);
                TestDevice host = new TestDevice(Sort.HOST);
                Tensor doubles = host.device.allocate(FLOAT64, 3, 400_001);
                Tensor floats = gpu.device.allocate(FLOAT32, 3, 400_001)) {
            doubles.write(values);
            doubles.convertTo(floats);
            doubles.fill((byte) 0);
            floats.convertTo(doubles);
            assertThat(Arrays.mismatch(doubles.toDoubleArray(), values)).isNegative();
        }
    }

    @Test
    void virtualThreadsShareTheHelpersAndAnInterruptCutsNothingShort() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            IntStream.range(1, 9)
                    .mapToObj(value -> CompletableFuture.runAsync(() -> convertInterrupted(test, value), threads))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aQueuedConversionKeepsItsPlaceAndHoldsItsSource(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream();
                Tensor first = test.device.allocate(FLOAT32, 2);
                Tensor target = test.device.allocate(FLOAT64, 2);
                Tensor last = test.device.allocate(FLOAT64, 2)) {
            first.write(new float[] {1.5f, -2});
            Runnable resume = test.stall(stream);
            try (Tensor source = test.device.allocate(FLOAT32, 2)) {
                stream.convert(first, source);
                assertThat(stream.convert(source, target).isDone()).isFalse();
            }
            Completion end = stream.copy(target, last);
            resume.run();
            end.await(PATIENCE);
            assertThat(last.toDoubleArray()).containsExactly(1.5, -2);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"HOST", "GPU"})
    void whatFailedWorkWasToWriteIsNotConverted(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream();
                Tensor source = test.device.allocate(FLOAT32, 1);
                Tensor target = test.device.allocate(FLOAT64, 1)) {
            target.write(new double[] {7});
            var failure = new HotbayException("No input.");
            stream.enqueueHost(List.of(source), () -> {
                throw failure;
            });
            Completion end = stream.convert(source, target);
            assertThatThrownBy(() -> end.await(PATIENCE)).isSameAs(failure);
            assertThat(target.toDoubleArray()).containsExactly(7);
        }
    }

    @Test
    void theHostsGraphConvertsOnEachReplayThroughATemporaryOfItsOwn() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                DeviceStream stream = test.device.newStream();
                Tensor source = test.device.allocate(FLOAT32, 1);
                Tensor target = test.device.allocate(FLOAT64, 1);
                Capture capture = stream.beginCapture()) {
            try (Buffer temporary = stream.allocate(2);
                    Tensor half = temporary.tensor(BFLOAT16, 1)) {
                stream.convert(source, half);
                stream.convert(half, target);
            }
            try (Graph graph = capture.end()) {
                for (float value : new float[] {256, 512}) {
                    source.write(new float[] {value + 1});
                    graph.replay(stream).await(PATIENCE);
                    assertThat(target.toDoubleArray()).containsExactly(value);
                }
            }
        }
    }

    @Test
    void anAcceleratorsCaptureRefusesItAndGoesOn() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                Tensor source = test.device.allocate(FLOAT32, 1);
                Tensor target = test.device.allocate(FLOAT64, 1);
                Capture capture = stream.beginCapture()) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> stream.convert(source, target))
                    .withMessageContaining("A conversion");
            stream.fill(target, (byte) 0);
            capture.end().close();
        }
    }

    @Test
    void whatCannotBeMeantIsRefusedAtOnce() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                DeviceStream stream = test.device.newStream();
                Buffer bytes = test.device.allocate(64);
                Tensor floats = bytes.tensor(FLOAT32, 2, 3);
                Tensor overlapping = bytes.tensor(FLOAT16, 2, 3);
                Tensor turned = test.device.allocate(FLOAT32, 3, 2);
                Tensor integers = test.device.allocate(DataType.INT32, 2, 3);
                Tensor narrow = test.device.allocate(DataType.FLOAT8_E5M2, 2, 3);
                Tensor fixed = floats.asReadOnly()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> floats.convertTo(turned))
                    .withMessageContaining("shapes");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> narrow.convertTo(fixed))
                    .withMessageContaining("read-only");
            for (Tensor target : List.of(overlapping, turned, integers, narrow)) {
                assertThatIllegalArgumentException().isThrownBy(() -> floats.convertTo(target));
                assertThatIllegalArgumentException().isThrownBy(() -> stream.convert(floats, target));
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"HOST", "GPU"})
    void nothingIsConvertedToNothing(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                Tensor source = test.device.allocate(FLOAT32, 0, 3);
                Tensor target = test.device.allocate(FLOAT16, 0, 3)) {
            source.convertTo(target);
            assertThat(target.toByteArray()).isEmpty();
        }
    }

    private static void convertInterrupted(TestDevice test, int value) {
        float[] values = new float[600_000];
        Arrays.fill(values, value);
        try (Tensor source = test.device.allocate(FLOAT32, values.length);
                Tensor target = test.device.allocate(FLOAT64, values.length)) {
            source.write(values);
            Thread.currentThread().interrupt();
            source.convertTo(target);
            assertThat(Thread.interrupted()).isTrue();
            assertThat(Arrays.stream(target.toDoubleArray()).allMatch(each -> each == value))
                    .isTrue();
        }
    }
}
