package dev.hotbay.itests.drivers;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.core.Completion;
import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Scope;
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
import dev.hotbay.device.spi.Driver;
import dev.hotbay.driver.cuda.internal.CudaDriver;
import dev.hotbay.driver.host.internal.HostDriver;
import dev.hotbay.driver.opencl.internal.OpenClDriver;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Live;
import dev.hotbay.emulators.Pocl;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.rig.Rig;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Modules and launches through the API: on the emulators, which fault at a freed module or buffer, and on PoCL. */
class KernelsTest extends OnEmulators {
    private static final LaunchShape ONE = LaunchShape.of(1, 1);
    private static final String SOURCE = """
            #ifdef __OPENCL_VERSION__
            #define KERNEL __kernel void
            #define GLOBAL __global
            __kernel void tiled(__local int *tile, __global int *out) { *tile = 7; *out = *tile; }
            #else
            #define KERNEL extern "C" __global__ void
            #define GLOBAL
            __global__ void mangled() {}
            #endif
            KERNEL append(GLOBAL long *digits, int digit) { *digits = *digits * BASE + digit; }
            KERNEL total(signed char a, double b, short c, GLOBAL double *out, float d) { *out = a + b + c + d; }
            """;
    private static final String PTX = """
            .version 8.0
            .target sm_75
            .address_size 64
            .visible .entry pair(.param .u32 count, .param .u64 values) { ret; }
            """;

    @ParameterizedTest
    @ValueSource(strings = {"cuda", "rocm", "opencl"})
    void launchesRunInOrderAcrossAnUpgradeAndOutliveWhatTheyWereGiven(String kind) {
        Driver first = driver(kind);
        try (Rig rig = Rig.of(first)) {
            Device device = owned(rig, rig.device(kind + ":1"));
            DeviceStream stream = device.newStream();
            Scope tenant = rig.scopes().named("tenant");
            KernelModule module = compile(device.in(tenant));
            Kernel append = module.kernel("append");
            Buffer digits = device.allocateZeroed(Long.BYTES);
            Buffer sum = device.allocate(Double.BYTES);
            stream.launchUnchecked(append, ONE, digits, 1);
            Graph graph;
            try (Capture capture = stream.beginCapture()) {
                stream.launchUnchecked(append, ONE, digits, 3);
                // A look-up, like a compilation, must not break the capture.
                stream.launchUnchecked(module.kernel("total"), ONE, (byte) -1, 0.25, (short) -20, sum, 300f);
                graph = capture.end();
            }
            var gate = new CompletableFuture<Void>();
            stream.enqueueHost(List.of(), gate::join);
            try (Buffer view = digits.retain(tenant)) {
                stream.launchUnchecked(append, ONE, view, 2);
            }
            graph.replay(stream);
            assertThat(rig.devices().holdings())
                    .anyMatch(holding -> holding.toString().contains("module"));

            tenant.close();
            assertThatIllegalStateException()
                    .isThrownBy(() -> stream.launchUnchecked(append, ONE, digits, 9))
                    .withMessageContaining("module on " + device.id() + " is closed");
            rig.runtime().addDriver(driver(kind), "1.0.1");
            rig.runtime().removeDriver(first);
            gate.complete(null);
            graph.replay(stream).await(PATIENCE);

            assertThat(digits.toLongArray()).containsExactly(1233);
            assertThat(sum.toDoubleArray()).containsExactly(279.25);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM"})
    void aModuleIsUnloadedOnlyOnceItsPendingLaunchHasRun(Vendor vendor) {
        try (Rig rig = Rig.of(vendor.driver())) {
            Device device = owned(rig, rig.device());
            DeviceStream stream = device.newStream();
            Buffer result = device.allocate(Long.BYTES);
            KernelModule module = compile(device);
            vendor.emulator.stall(stream.handle());
            try (module;
                    Buffer digits = device.allocateZeroed(Long.BYTES)) {
                stream.launchUnchecked(module.kernel("append"), ONE, digits, 4);
                stream.copy(digits, result);
            }
            device.outstandingBytes(); // It waits for the releases that are due.
            assertThat(vendor.emulator.live(Live.MODULES)).isOne();

            vendor.emulator.releaseAll();
            stream.synchronize();
            assertThat(result.toLongArray()).containsExactly(4);
            assertThat(waitUntil(() -> vendor.emulator.live(Live.MODULES) == 0)).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"cuda", "rocm", "opencl"})
    void manyThreadsLaunchOneKernelWithTheirOwnArguments(String kind) {
        try (Rig rig = Rig.of(driver(kind));
                var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            Device device = owned(rig, rig.device(kind + ":0"));
            KernelModule module = compile(device);
            List<CompletableFuture<Long>> results = IntStream.rangeClosed(1, 9)
                    .mapToObj(digit -> CompletableFuture.supplyAsync(() -> repeat(module, digit), threads))
                    .toList();
            assertThat(results.stream().map(CompletableFuture::join))
                    .containsExactlyElementsOf(IntStream.rangeClosed(1, 9)
                            .mapToObj(digit -> digit * 111_111_111_111_111_111L)
                            .toList());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"cuda", "rocm", "opencl"})
    void mistakesAreRefusedBeforeTheVendorIsCalled(String kind) {
        try (Rig rig = Rig.of(driver(kind), new HostDriver())) {
            Device device = owned(rig, rig.device(kind + ":0"));
            Device other = owned(rig, rig.device(kind + ":1"));
            DeviceStream stream = device.newStream();
            KernelModule module = compile(device);
            Kernel append = module.kernel("append");
            Buffer digits = device.allocateZeroed(Long.BYTES);
            Buffer closed = device.allocate(Long.BYTES);
            closed.close();

            assertThatIllegalStateException().isThrownBy(() -> stream.launchUnchecked(append, ONE, closed, 1));
            for (Buffer elsewhere : List.of(
                    other.allocate(8),
                    device.allocatePinned(8),
                    owned(rig, rig.device("host:0")).allocate(8))) {
                assertRefused("argument 1 is a " + elsewhere, stream, append, ONE, elsewhere, 1);
            }
            assertRefused("on a stream of " + other.id(), other.newStream(), append, ONE, digits, 1);
            assertRefused("argument 2 is a String", stream, append, ONE, digits, "1");
            assertRefused("argument 2 is null", stream, append, ONE, digits, null);
            long most = append.maxThreadsPerBlock();
            assertRefused("at most " + most + " in all", stream, append, ONE.withBlock(most / 2, 3, 1), digits, 1);
            assertRefused("is too large", stream, append, ONE.withBlock(1L << 32, 1L << 32, 1), digits, 1);
            assertRefused("a grid of", stream, append, LaunchShape.of(1L << 32, 1), digits, 1);
            assertRefused("shared memory", stream, append, ONE.withSharedBytes(append.maxSharedBytes() + 1), digits, 1);
            if (kind.equals("rocm")) {
                assertRefused("at most 4194303 x", stream, append, LaunchShape.of(1 << 22, 1024), digits, 1);
            } else {
                assertRefused("takes 2 arguments, not 1", stream, append, ONE, digits);
                assertRefused("argument 2 is an integer of 8 bytes", stream, append, ONE, digits, 1L);
            }
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> module.kernel("mangled"))
                    .withMessageContainingAll("'mangled'", "extern \"C\"");
            assertThatThrownBy(() -> device.compile(SOURCE))
                    .isInstanceOfSatisfying(
                            CompilationException.class,
                            failure -> assertThat(failure.log()).contains("BASE"))
                    .hasMessageContaining("BASE");

            stream.launchUnchecked(append, ONE.withSharedBytes(append.maxSharedBytes()), digits, 5);
            stream.synchronize();
            assertThat(digits.toLongArray()).containsExactly(5);
        }
    }

    @Test
    void aLaunchOnOpenClEndsByItsOwnEventWhileTheNextStillRuns() {
        String source = "kernel void spin(volatile global int *flags, int flag) { while (!flags[flag]) {} }";
        try (Rig rig = Rig.of(driver("opencl"))) {
            Device device = owned(rig, rig.device("opencl:0"));
            Kernel spin = device.compile(source).kernel("spin");
            DeviceStream stream = device.newStream();
            Buffer flags = device.allocateZeroed(20 * Integer.BYTES);
            // PoCL's device memory is the host's.
            MemorySegment onHost = NativeMemory.ALL.asSlice(flags.address(), flags.byteSize());
            try {
                List<Completion> ends = IntStream.range(0, 20)
                        .mapToObj(flag -> stream.launchUnchecked(spin, ONE, flags, flag))
                        .toList();
                for (int passed : new int[] {1, 2, 9, 19}) {
                    onHost.asSlice(0, (long) passed * Integer.BYTES).fill((byte) 1);
                    ends.get(passed - 1).await(Duration.ofSeconds(30));
                    assertThat(ends.get(passed).isDone()).isFalse();
                }
            } finally {
                onHost.fill((byte) 1);
            }
            stream.synchronize();
        }
    }

    @Test
    void openClKnowsTypesAndGivesALocalPointerTheSharedMemory() {
        try (Rig rig = Rig.of(driver("opencl"), new HostDriver())) {
            assertThat(rig.device().id()).isEqualTo("host:0");
            Device device = owned(rig, rig.device("opencl:0"));
            DeviceStream stream = device.newStream();
            KernelModule module = compile(device);
            Buffer out = device.allocate(Integer.BYTES);
            assertRefused(
                    "is a float, and its parameter is 'int digit'", stream, module.kernel("append"), ONE, out, 1f);
            assertRefused("'long* digits'", stream, module.kernel("append"), ONE, 0L, 1);
            assertRefused("withSharedBytes", stream, module.kernel("tiled"), ONE, out);
            stream.launchUnchecked(module.kernel("tiled"), ONE.withSharedBytes(4), out)
                    .await(PATIENCE);
            assertThat(out.toIntArray()).containsExactly(7);
            assertThatThrownBy(() -> device.loadModule(new byte[8]))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("source to compile");
        }
    }

    @Test
    void whatWouldCrashPoclOrMakeItReadPastAnArgumentIsRefused() {
        try (Rig rig = Rig.of(driver("opencl"))) {
            Device device = owned(rig, rig.device("opencl:0"));
            for (String[] options : new String[][] {{"-D"}, {"-I", ""}, {"-DA -I "}}) {
                assertThatThrownBy(() -> device.compile(SOURCE, options))
                        .isInstanceOf(CompilationException.class)
                        .hasMessageContaining("options that end in -");
            }
            KernelModule module = device.compile("""
                    typedef long Count;
                    typedef struct { int values[64]; } Table;
                    kernel void counted(global long *out, Count count) { *out = count; }
                    kernel void tabled(global long *out, Table table) { *out = table.values[63]; }
                    kernel void greedy(global int *out) { local volatile int all[1 << 26]; all[*out] = 1; }
                    """);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> module.kernel("greedy"))
                    .withMessageContaining("more than the device has");
            DeviceStream stream = device.newStream();
            Buffer out = device.allocate(Long.BYTES);
            Kernel counted = module.kernel("counted");
            assertRefused("2147483647 in all", stream, counted, ONE.withGrid(1 << 16, 1 << 16, 1), out, 1L);
            assertRefused("'Count count'", stream, counted, ONE, out, 1);
            assertRefused("fits its parameter 'Table table'", stream, module.kernel("tabled"), ONE, out, 1L);
            stream.launchUnchecked(counted, ONE, out, 1L << 40).await(PATIENCE);
            assertThat(out.toLongArray()).containsExactly(1L << 40);
        }
    }

    @Test
    void aLongExpressionDoesNotOverflowTheCompilersStack() {
        try (Rig rig = Rig.of(driver("opencl"))) {
            String source = "kernel void sum(global int *all) { all[0] = 1" + " + all[1]".repeat(5000) + "; }";
            KernelModule module = owned(rig, rig.device("opencl:0")).compile(source);
            assertThat(module.kernel("sum").maxThreadsPerBlock()).isPositive();
        }
    }

    @Test
    void aKernelThatOutlivedItsDriverSaysSoOnTheNextDriversDevice() {
        Driver first = driver("cuda");
        try (Rig rig = Rig.of(first)) {
            Kernel append = compile(owned(rig, rig.device())).kernel("append");
            rig.runtime().removeDriver(first);
            rig.runtime().addDriver(driver("cuda"), "1.0.1");
            Device device = owned(rig, rig.device());
            assertThatThrownBy(() -> device.newStream().launchUnchecked(append, ONE, device.allocate(8), 1))
                    .isInstanceOf(DriverGoneException.class);
        }
    }

    @Test
    void aFailureSpreadsToTheLaunchesThatReadItsOutputAndNoFurther() {
        try (Rig rig = Rig.of(driver("cuda"))) {
            Device device = owned(rig, rig.device());
            DeviceStream stream = device.newStream();
            KernelModule module = compile(device);
            Kernel append = module.kernel("append");
            Buffer spoilt = device.allocateZeroed(Long.BYTES);
            Buffer sound = device.allocateZeroed(Long.BYTES);
            var gate = new CompletableFuture<Void>();
            stream.enqueueHost(List.of(spoilt), () -> {
                gate.join();
                throw new ArithmeticException("the cause");
            });
            Completion dependent = stream.launchUnchecked(append, ONE, spoilt, 1);
            Completion apart = stream.launchUnchecked(append, ONE, sound, 2);
            Completion overwriting = stream.launchUnchecked(
                    module.kernel("total"), ONE, (byte) 1, 1d, (short) 1, spoilt.forWriting(), 1f);
            gate.complete(null);

            apart.await(PATIENCE);
            overwriting.await(PATIENCE);
            assertThatThrownBy(() -> dependent.await(PATIENCE)).hasStackTraceContaining("the cause");
            assertThat(Emulator.CUDA.calls("cuLaunchKernel")).isEqualTo(2);
            assertThat(sound.toLongArray()).containsExactly(2);
            assertThat(spoilt.toDoubleArray()).containsExactly(4);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM"})
    void aCompiledImageLoadsAloneOrInItsContainerAndNoPartOfOneReachesTheVendor(Vendor vendor, @TempDir Path folder)
            throws Exception {
        Files.writeString(folder.resolve("source"), SOURCE);
        Path compiler = Path.of(System.getProperty("hotbay.root"), "itests/emulators/src/main/c/compiler/compile.sh");
        assertThat(new ProcessBuilder(compiler.toString(), folder.toString(), "-DBASE=10")
                        .start()
                        .waitFor())
                .isZero();
        byte[] elf = Files.readAllBytes(folder.resolve("module"));
        try (Rig rig = Rig.of(vendor.driver())) {
            for (byte[] image : List.of(elf, vendor == Vendor.CUDA ? fatbin(elf) : bundle(elf, "gfx90a"))) {
                for (int length : new int[] {0, 3, 40, image.length / 2, image.length - 1}) {
                    assertThatIllegalArgumentException()
                            .isThrownBy(() -> rig.device().loadModule(Arrays.copyOf(image, length)));
                }
                assertThat(repeat(owned(rig, rig.device()).loadModule(image), 2))
                        .isEqualTo(222_222_222_222_222_222L);
            }
            assertThat(vendor.emulator.calls(vendor.pick("cuModuleLoadData", "hipModuleLoadData", "")))
                    .isEqualTo(2);

            byte[] unfit = vendor == Vendor.CUDA
                    ? PTX.substring(0, PTX.indexOf("count")).getBytes(US_ASCII)
                    : bundle(elf, "gfx803");
            assertThatThrownBy(() -> rig.device().loadModule(unfit))
                    .isInstanceOf(HotbayException.class)
                    .hasMessageContainingAll(
                            vendor.pick("CUDA_ERROR_INVALID_PTX", "hipErrorNoBinaryForGpu", ""), "Build");
        }
    }

    @Test
    void ptxNeedsNoCompilerAndAnOldCudaChecksNoArguments() {
        Path old = Emulator.CUDA.without(Emulator.CUDA.driverLibrary(), "cuFuncGetParamInfo");
        try (Rig rig = Rig.of(new CudaDriver(
                Map.of("library", Emulator.CUDA.driverLibrary().toString(), "compiler", "/absent/libnvrtc.so")))) {
            Device device = owned(rig, rig.device());
            assertThatThrownBy(() -> compile(device))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContainingAll("/absent/libnvrtc.so", "driver.cuda.compiler");
            Kernel pair = device.loadModule(PTX.getBytes(US_ASCII)).kernel("pair");
            assertRefused(
                    "is memory, and its parameter has 4 bytes", device.newStream(), pair, ONE, device.allocate(8), 1);
        }
        Driver driver = Vendor.CUDA.driver(old);
        try (Rig rig = Rig.of(driver)) {
            assertThat(repeat(compile(owned(rig, rig.device())), 1)).isEqualTo(111_111_111_111_111_111L);
            assertThat(driver.limitations()).anyMatch(limitation -> limitation.contains("a kernel's arguments"));
        }
    }

    @Test
    void theHostAndAscendPointToForeignWork() {
        try (Rig rig = Rig.of(new HostDriver(), Vendor.ASCEND.driver())) {
            for (Device device : List.of(rig.device("host:0"), rig.device("ascend:0"))) {
                assertThatThrownBy(() -> compile(device))
                        .isInstanceOf(UnavailableException.class)
                        .hasMessageContainingAll(device.id(), "enqueueForeign");
                assertThatThrownBy(() -> device.loadModule(new byte[1])).hasMessageContaining("enqueueForeign");
            }
        }
    }

    private static Driver driver(String kind) {
        if (kind.equals("opencl")) {
            assumeTrue(Pocl.isExpected(), "PoCL is not installed: run cnf/setup/opencl.sh.");
            return new OpenClDriver(Pocl.driverSettings());
        }
        return (kind.equals("cuda") ? Vendor.CUDA : Vendor.ROCM).driver();
    }

    /** A view whose scope closes, with the rig, whatever a test leaves open. */
    private static Device owned(Rig rig, Device device) {
        return device.in(rig.scopes().named("test"));
    }

    private static KernelModule compile(Device device) {
        return device.compile(SOURCE, "-DBASE=10");
    }

    private static long repeat(KernelModule module, int digit) {
        try (DeviceStream stream = module.device().newStream();
                Buffer digits = module.device().upload(MemorySegment.ofArray(new long[1]))) {
            for (int i = 0; i < 18; i++) {
                stream.launchUnchecked(module.kernel("append"), ONE, digits, digit);
            }
            stream.synchronize();
            return digits.toLongArray()[0];
        }
    }

    private static void assertRefused(
            String reason, DeviceStream stream, Kernel kernel, LaunchShape shape, Object... arguments) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stream.launchUnchecked(kernel, shape, arguments))
                .withMessageContainingAll(kernel.name(), reason);
    }

    private static byte[] fatbin(byte[] cubin) {
        ByteBuffer fatbin = ByteBuffer.allocate(80 + cubin.length).order(ByteOrder.LITTLE_ENDIAN);
        fatbin.putInt(0xba55ed50).putInt(16 << 16 | 1).putLong(64 + cubin.length);
        return fatbin.putInt(2).putInt(64).putLong(cubin.length).put(80, cubin).array();
    }

    private static byte[] bundle(byte[] codeObject, String processor) {
        byte[] target = ("hipv4-amdgcn-amd-amdhsa--" + processor).getBytes(US_ASCII);
        ByteBuffer bundle = ByteBuffer.allocate(4096 + codeObject.length).order(ByteOrder.LITTLE_ENDIAN);
        bundle.put("__CLANG_OFFLOAD_BUNDLE__".getBytes(US_ASCII)).putLong(1);
        bundle.putLong(4096).putLong(codeObject.length).putLong(target.length).put(target);
        return bundle.put(4096, codeObject).array();
    }
}
