package dev.hotbay.itests.storage;

import static dev.hotbay.itests.storage.DirectStorageTest.pattern;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.Lease;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.core.Metric;
import dev.hotbay.core.MetricSource;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Knob;
import dev.hotbay.itests.launcher.TestBundle;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.Storage.Mode;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.StorageFile.Extent;
import dev.hotbay.storage.Submission;
import dev.hotbay.storage.spi.DirectStorage;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;

/** Which ranges reach a vendor's library, and what is left behind in scratch memory. */
@ParameterizedClass
@EnumSource(names = {"CUDA", "ROCM"})
@Timeout(120)
class DirectRangesTest {
    private static final int PAGE = 4096;
    private static final byte[] DATA = pattern(64 * PAGE + 5);
    private static final AtomicLong UNALIGNED_BYTES = new AtomicLong();
    private static EmulatedStack stack;

    @Parameter
    Emulator vendor;

    @TempDir
    Path folder;

    /** The vendor's provider serves through a newer revision, which notes what each read asks for. */
    @BeforeParameterizedClassInvocation
    static void start(Emulator vendor, @TempDir Path jars) throws Exception {
        stack = new EmulatedStack(vendor, Map.of("storage.hipfile.async", "true"));
        BundleContext context = stack.hotbay.context();
        DirectStorage real = null;
        for (var reference : context.getServiceReferences(DirectStorage.class, null)) {
            real = reference.getBundle().equals(stack.provider()) ? context.getService(reference) : real;
        }
        DirectStorage watched = watch(DirectStorage.class, real, (name, arguments) -> {
            if (name.equals("read") && ((long) arguments[2] | (long) arguments[3]) % PAGE != 0) {
                UNALIGNED_BYTES.addAndGet((long) arguments[2]);
            }
        });
        Bundle owner = context.installBundle(
                TestBundle.empty(jars.resolve("watcher.jar"), "9.0.0").toUri().toString());
        owner.start();
        owner.getBundleContext().registerService(DirectStorage.class, watched, null);
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        if (stack != null) {
            stack.close();
        }
    }

    @BeforeEach
    void reset() {
        vendor.reset();
        UNALIGNED_BYTES.set(0);
    }

    @AfterEach
    void nothingStaysHeld() {
        stack.awaitNothingHeld();
        assertThat(vendor.misuse()).isEmpty();
    }

    @Test
    void aCheckpointWhoseTensorsLieAnywhereGoesByTheVendorInWholeBlocks() throws IOException {
        int[] sizes = {9_000_001, 1000, 5_000_003, 70_001, 3_000_000};
        byte[] data = pattern(Arrays.stream(sizes).sum());
        var json = new StringJoiner(",", "{", "}");
        for (int index = 0, at = 0; index < sizes.length; at += sizes[index++]) {
            json.add("\"t%d\":{\"dtype\":\"U8\",\"shape\":[%d],\"data_offsets\":[%d,%d]}"
                    .formatted(index, sizes[index], at, at + sizes[index]));
        }
        byte[] header = json.toString().getBytes(UTF_8);
        ByteBuffer file =
                ByteBuffer.allocate(Long.BYTES + header.length + data.length).order(ByteOrder.LITTLE_ENDIAN);
        Path path = Files.write(
                folder.resolve("model.safetensors"),
                file.putLong(header.length).put(header).put(data).array());

        long before = bytesRead(stack.bestKind());
        try (Weights weights = stack.hotbay.service(Checkpoints.class).load(path, stack.device)) {
            for (int index = 0, at = 0; index < sizes.length; at += sizes[index++]) {
                byte[] expected = Arrays.copyOfRange(data, at, at + sizes[index]);
                assertThat(Arrays.mismatch(weights.tensor("t" + index).toByteArray(), expected))
                        .isEqualTo(-1);
            }
        }
        assertThat(bytesRead(stack.bestKind()) - before).isEqualTo(data.length);
        // cuFile takes the ends of each tensor as they are, and hipFile is given nothing unaligned.
        assertThat(UNALIGNED_BYTES.get()).isLessThanOrEqualTo(vendor == Emulator.CUDA ? data.length / 100 : 0);
        assertThat(vendor.calls("hipMemcpy")).isZero();
    }

    @Test
    void anUnalignedReadIsContinuedStopsAtTheEndAndIsStagedIfRefused() throws IOException {
        try (StorageFile file = open();
                Buffer target = stack.device.allocate(DATA.length - 3)) {
            vendor.set(Knob.TRANSFER_LIMIT, 3 * PAGE);
            assertThat(await(file.read(3, target)).kind()).isEqualTo(stack.bestKind());
            assertThat(target.toByteArray()).isEqualTo(Arrays.copyOfRange(DATA, 3, DATA.length));
            assertThatThrownBy(file.read(4, target)::await).hasMessageContaining("end of the file");

            vendor.set(Knob.TRANSFER_ERROR, 22);
            assertThat(await(file.read(1, target)).toString()).contains("staged", "EINVAL");
            assertThat(target.toByteArray()).isEqualTo(Arrays.copyOfRange(DATA, 1, DATA.length - 2));
        }
    }

    @Test
    void aFullDeviceCallsNoReclaimerOnTheThreadsThatItsSpillWouldWaitFor() throws IOException {
        var asked = new AtomicLong();
        byte[] data = pattern(2 << 20);
        try (Lease _ = stack.device.scope().whenShort(_ -> asked.incrementAndGet() < 0);
                StorageFile file = stack.open(Files.write(folder.resolve("large"), data), Mode.READ);
                Buffer pool = stack.device.allocate(20 << 20);
                Buffer target = pool.slice(0, data.length - 1)) {
            stack.device.cache().emptyCache();
            vendor.failAlways(vendor == Emulator.CUDA ? "cuMemAlloc_v2" : "hipMalloc", 2);
            assertThat(await(file.read(1, target)).kind())
                    .isEqualTo(vendor == Emulator.CUDA ? Route.Kind.DIRECT : Route.Kind.STAGED);
            assertThat(asked).hasValue(0);
            assertThat(Arrays.mismatch(target.toByteArray(), Arrays.copyOfRange(data, 1, data.length)))
                    .isEqualTo(-1);
            assertThatThrownBy(() -> stack.device.allocate(data.length)).isInstanceOf(MemoryExhaustedException.class);
            assertThat(asked).hasValue(1);
        }
    }

    @Test
    void scatteredPagesGoDirectlyInAStreamsOrder() throws IOException {
        List<Extent> pages = List.of(new Extent(9 * PAGE, 0, PAGE), new Extent(2 * PAGE, 3 * PAGE, PAGE));
        try (StorageFile file = open();
                Buffer pool = stack.allocateAligned(4 * PAGE);
                DeviceStream stream = stack.device.newStream()) {
            stream.fill(pool, (byte) 7);
            Submission write = file.write(pages, pool, stream);
            stream.fill(pool, (byte) 0);
            file.read(pages, pool, stream);
            await(file.read(List.of(new Extent(0, PAGE, PAGE)), pool, stream));
            byte[] expected = new byte[4 * PAGE];
            Arrays.fill(expected, 0, PAGE, (byte) 7);
            Arrays.fill(expected, 3 * PAGE, 4 * PAGE, (byte) 7);
            System.arraycopy(DATA, 0, expected, PAGE, PAGE);
            assertThat(pool.toByteArray()).isEqualTo(expected);
            assertThat(await(write).kind()).isEqualTo(stack.bestKind());
        }
    }

    @Test
    void aTransferThatItsStreamRefusesHalfWayChangesNothing() throws IOException {
        try (StorageFile file = open();
                StorageFile replacement = stack.open(folder.resolve("new"), Mode.REPLACE);
                Buffer buffer = stack.allocateAligned(PAGE);
                DeviceStream stream = stack.device.newStream()) {
            // As a driver does that begins to stop between the vendor's part and Hotbay's.
            DeviceStream stopping = watch(DeviceStream.class, stream, (name, _) -> {
                if (name.equals("enqueueHost")) {
                    throw new DriverGoneException("The driver is stopping.");
                }
            });
            assertThatThrownBy(() -> file.read(0, buffer, stopping)).isInstanceOf(DriverGoneException.class);
            assertThatThrownBy(() -> replacement.write(0, buffer, stopping)).isInstanceOf(DriverGoneException.class);
            stream.synchronize();
            assertThat(buffer.toByteArray()).containsOnly(0);
            assertThat(replacement.size()).isZero();
        }
    }

    @Test
    void anIsolatedBlockThatAPlainScopeRetainsLeavesNothingInScratchMemory() throws IOException {
        try (Scope tenant = stack.hotbay.service(Scopes.class).isolated("tenant");
                StorageFile file = open();
                Buffer secret = stack.device.in(tenant).allocate(DATA.length - 1);
                Buffer retained = secret.retain(stack.device.scope())) {
            await(file.read(1, retained));
            vendor.set(Knob.TRANSFER_ERROR, 22);
            assertThat(await(file.read(1, retained)).kind()).isEqualTo(Route.Kind.STAGED);
            var staging = stack.device.in(stack.stagingScope());
            try (Buffer pinned = staging.allocatePinned(retained.byteSize());
                    Buffer onDevice = staging.allocate(66 * PAGE)) {
                String telling = new String(DATA, 32, 64, UTF_8);
                assertThat(new String(pinned.toByteArray(), UTF_8).contains(telling))
                        .isFalse();
                assertThat(new String(onDevice.toByteArray(), UTF_8).contains(telling))
                        .isFalse();
            }
        }
    }

    private StorageFile open() throws IOException {
        return stack.open(Files.write(folder.resolve("data"), DATA), Mode.WRITE);
    }

    private static long bytesRead(Route.Kind route) {
        return ((MetricSource) stack.storage)
                .metrics().stream()
                        .filter(each -> route.toString().equals(each.tags().get("route")))
                        .filter(each -> "read".equals(each.tags().get("direction")))
                        .mapToLong(Metric::value)
                        .sum();
    }

    private static <T> T watch(Class<T> type, T real, BiConsumer<String, Object[]> before) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> {
                    if (method.getName().equals("equals")) {
                        return System.identityHashCode(self) == System.identityHashCode(arguments[0]);
                    }
                    before.accept(method.getName(), arguments);
                    try {
                        return method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }

    private static Route await(Submission transfer) {
        transfer.await();
        return transfer.route();
    }
}
