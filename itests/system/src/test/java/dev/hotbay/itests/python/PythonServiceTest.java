package dev.hotbay.itests.python;

import static dev.hotbay.itests.python.Environment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.Hotbay;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.core.StatusSource;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.python.Python;
import dev.hotbay.python.PythonException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.osgi.framework.FrameworkUtil;

@Timeout(60)
class PythonServiceTest {
    private static Hotbay hotbay;
    private static Python python;
    private static Device host;

    @BeforeAll
    static void start() {
        hotbay = Environment.start();
        python = hotbay.service(Python.class);
        host = hotbay.service(Devices.class).get("host:0");
        python.define("model", """
                import hotbay, numpy, sys, threading, time, weakref
                sys.dont_write_bytecode = True

                def double_and_square(tensor):
                    array = numpy.from_dlpack(tensor)
                    array *= 2
                    return tensor, array ** 2

                def fail():
                    raise KeyError("no such layer")

                def half_good():
                    return [numpy.ones(1), "text"]

                def watched():
                    global watch
                    array = numpy.ones(1)
                    watch = weakref.ref(array)
                    return array

                def is_watched_alive():
                    return watch() is not None

                spinning = threading.Event()

                def spin():
                    spinning.set()
                    try:
                        while True:
                            time.sleep(0.001)
                    except KeyboardInterrupt:
                        spinning.clear()
                        return numpy.ones(1)

                def allocate():
                    try:
                        return hotbay.empty(1 << 20, "uint8")
                    except hotbay.Error as error:
                        return str(error)
                """);
        python.call(host, "sys.path.append", Environment.SOURCES);
    }

    @AfterAll
    static void stop() {
        if (hotbay != null) {
            hotbay.close();
        }
    }

    private static List<Float> doubleAndSquare(float value) {
        try (Tensor input = host.allocate(DataType.FLOAT32, 1)) {
            input.write(new float[] {value});
            List<Tensor> results = python.call(host, "model.double_and_square", input);
            try (Tensor same = results.getFirst();
                    Tensor square = results.getLast()) {
                assertThat(same.address()).isEqualTo(input.address());
                return List.of(input.toFloatArray()[0], square.toFloatArray()[0]);
            }
        }
    }

    @Test
    void anyThreadCallsWithTensorsAndGetsTensorsBack() throws Exception {
        assertThat(doubleAndSquare(3)).containsExactly(6f, 36f);
        List<Callable<List<Float>>> calls = IntStream.range(0, 32)
                .<Callable<List<Float>>>mapToObj(i -> () -> doubleAndSquare(i))
                .toList();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<List<Float>>> results = threads.invokeAll(calls);
            for (int i = 0; i < results.size(); i++) {
                assertThat(results.get(i).get()).containsExactly(2f * i, 4f * i * i);
            }
        }
    }

    @Test
    void plainValuesCrossBothWays() {
        List<Object> values =
                Arrays.asList(null, true, Long.MIN_VALUE, 2.5, "", "\u0000\ud83d\ude00", Map.of("k", List.of(1L)));
        assertThat(python.call(Object.class, host, "copy.deepcopy", values)).isEqualTo(values);
        assertThat(python.call(Double.class, host, "numpy.float32", 2.5f)).isEqualTo(2.5);
        assertThat(python.call(Long.class, host, "numpy.int8", 7)).isEqualTo(7);
    }

    @Test
    void whatHasNoPythonFormIsRefused() {
        List<Object> endless = new ArrayList<>();
        endless.add(endless);
        assertThatIllegalArgumentException().isThrownBy(() -> python.call(host, "builtins.id", endless));
        assertThatIllegalArgumentException().isThrownBy(() -> python.call(host, "builtins.id", new Object()));
    }

    @Test
    void anExceptionArrivesWithItsTraceback() {
        assertThatThrownBy(() -> python.call(host, "model.fail"))
                .isInstanceOfSatisfying(
                        PythonException.class, e -> assertThat(e.type()).isEqualTo("KeyError"))
                .hasMessageContainingAll("Traceback", "in fail", "raise KeyError(", "KeyError: 'no such layer'")
                .hasMessageNotContaining("_hotbay_host");
        assertThatThrownBy(() -> python.call(host, "sys.exit", 3)).hasMessageContaining("SystemExit");
        assertThatThrownBy(() -> python.call(host, "absent.function")).hasMessageContaining("No module named 'absent'");
    }

    @Test
    void aModuleThatFailsLeavesTheEarlierOne() {
        assertThatThrownBy(() -> python.define("model", "def (")).hasMessageContaining("SyntaxError");
        assertThat(doubleAndSquare(1)).containsExactly(2f, 4f);
        assertThat(List.of("numpy", "model", "absent", "absent.inner", ""))
                .map(python::canImport)
                .containsExactly(true, true, false, false, false);
    }

    @Test
    void aWrongResultLeaksNoTensor() {
        long imports = ManagedTensor.liveImports();
        assertThatThrownBy(() -> python.call(host, "model.half_good")).isInstanceOf(PythonException.class);
        assertThatThrownBy(() -> python.call(host, "builtins.object")).isInstanceOf(PythonException.class);
        assertThat(ManagedTensor.liveImports()).isEqualTo(imports);
    }

    @Test
    void closingOnAThreadThatPythonHasNeverSeenReleasesTheProducer() throws InterruptedException {
        Tensor tensor = python.call(host, "model.watched").getFirst();
        assertThat(python.call(Boolean.class, host, "model.is_watched_alive")).isTrue();
        Thread.ofVirtual().start(tensor::close).join();
        eventually("the array has died", () -> !python.call(Boolean.class, host, "model.is_watched_alive"));
    }

    @Test
    void theCallersScopeOwnsResultsAndLimitsAllocations() {
        Tensor result;
        try (Scope tenant = hotbay.service(Scopes.class).named("tenant")) {
            result = python.call(host.in(tenant), "numpy.ones", 1).getFirst();
            tenant.setQuota(1024);
            assertThat(python.call(String.class, host.in(tenant), "model.allocate"))
                    .containsIgnoringCase("quota");
            assertThat(result.isOpen()).isTrue();
        }
        assertThat(result.isOpen()).isFalse();
    }

    @Test
    void anInterruptReachesPythonAndItsLateResultIsClosed() throws InterruptedException {
        long imports = ManagedTensor.liveImports();
        CompletableFuture<Boolean> flagKept = new CompletableFuture<>();
        Thread caller = Thread.ofVirtual().start(() -> {
            try {
                python.call(host, "model.spin");
            } catch (WaitInterruptedException e) {
                flagKept.complete(Thread.interrupted());
            }
        });
        python.call(Boolean.class, host, "model.spinning.wait");
        caller.interrupt();
        assertThat(flagKept.join()).isTrue();
        eventually("Python has stopped", () -> !python.call(Boolean.class, host, "model.spinning.is_set"));
        eventually("the result is closed", () -> ManagedTensor.liveImports() == imports);
    }

    @ParameterizedTest
    @CsvSource({
        "pass,0",
        "raise SystemExit,0",
        "raise SystemExit(258),2",
        "raise SystemExit('why'),1",
        "1/0,1",
        "def (,1"
    })
    void aScriptEndsWithTheStatusThatPythonGives(String source, int status, @TempDir Path folder) throws IOException {
        assertThat(python.run(host, Files.writeString(folder.resolve("script.py"), source), List.of()))
                .isEqualTo(status);
    }

    @Test
    void theStatusNamesTheBundlesVersionAndPythons() {
        assertThat(((StatusSource) python).status().getFirst().detail())
                .startsWith(
                        "Revision " + FrameworkUtil.getBundle(python.getClass()).getVersion() + " is serving. ")
                .contains("Python 3.");
    }

    @Test
    void aScriptsExecutorFinishesItsTasksAndTheNextScriptCanHaveOne(@TempDir Path folder) throws IOException {
        Path script = Files.writeString(folder.resolve("script.py"), """
                import concurrent.futures, hotbay, sys, time
                executor = concurrent.futures.ThreadPoolExecutor(1)
                executor.submit(time.sleep, 0.2)
                executor.submit(hotbay.save, {"x": hotbay.empty(1, "uint8")}, sys.argv[1])
                """);
        for (String name : List.of("first", "second")) {
            assertThat(python.run(host, script, List.of(folder.resolve(name).toString())))
                    .isZero();
            assertThat(folder.resolve(name)).isNotEmptyFile();
        }
    }

    @Test
    void theJvmKeepsItsSignalHandlers(@TempDir Path folder) throws IOException {
        python.define("signals", """
                import ctypes, faulthandler, signal

                def owner(name):
                    action, library = (ctypes.c_void_p * 32)(), (ctypes.c_char_p * 4)()
                    libc = ctypes.CDLL(None)
                    libc.sigaction(getattr(signal, name), None, action)
                    libc.dladdr(ctypes.c_void_p(action[0]), library)
                    return (library[0] or b"nobody").decode()

                faulthandler.enable()

                def borrow():
                    signal.signal(signal.SIGTERM, signal.signal(signal.SIGTERM, print))
                """);
        python.run(host, Files.writeString(folder.resolve("script.py"), "import signals; signals.borrow()"), List.of());
        assertThat(List.of("SIGTERM", "SIGSEGV", "SIGBUS", "SIGFPE", "SIGPIPE", "SIGXFSZ"))
                .map(signal -> python.call(String.class, host, "signals.owner", signal))
                .allSatisfy(library -> assertThat(library).endsWith("libjvm.so"));
    }

    @Test
    void deepRecursionInCIsAnExceptionWhateverTheCallersStack() throws InterruptedException {
        CompletableFuture<String> type = new CompletableFuture<>();
        Thread.ofPlatform()
                .stackSize(200_000)
                .start(() -> {
                    try {
                        python.call(host, "json.loads", "[".repeat(1_000_000));
                    } catch (PythonException e) {
                        type.complete(e.type());
                    }
                })
                .join();
        assertThat(type).isCompletedWithValue("RecursionError");
    }

    @ParameterizedTest
    @CsvSource({
        "cuda:0,own,stream",
        "cuda:0,,stream",
        "cuda:0,1,stream",
        "cuda:0,2,host",
        "cuda:0,-1,nobody",
        "cuda:0,interface,host",
        "rocm:0,own,stream",
        "rocm:0,,stream",
        "rocm:0,0,stream",
        "rocm:0,-1,nobody",
        "rocm:0,interface,host"
    })
    void aConsumerIsOrderedAfterQueuedWork(String id, String request, String waiter) {
        Device device = hotbay.service(Devices.class).get(id);
        Object argument = request != null && request.matches("-?\\d") ? Long.valueOf(request) : request;
        try (DeviceStream stream = device.newStream();
                Tensor tensor = device.allocate(DataType.FLOAT32, 4)) {
            tensor.fill((byte) 0);
            python.call(device, "vendors.stall_for_java", device.dlpackDevice().type(), stream.handle());
            stream.fill(tensor, (byte) 0x40);
            double seen = waiter.equals("nobody") ? 0 : Float.intBitsToFloat(0x40404040);
            assertThat(python.call(Object.class, device, "vendors.consume_for_java", tensor, argument))
                    .isEqualTo(List.of(waiter, seen));
            stream.synchronize();
        }
    }

    @Test
    void aHostConsumerWaitsForQueuedWork() {
        python.define("reader", "import numpy\ndef first(t): return int(numpy.from_dlpack(t)[0])");
        try (DeviceStream stream = host.newStream();
                Tensor tensor = host.allocate(DataType.UINT8, 4)) {
            tensor.fill((byte) 0);
            stream.enqueueHost(List.of(), () -> LockSupport.parkNanos(200_000_000));
            stream.fill(tensor, (byte) 9);
            assertThat(python.call(Long.class, host, "reader.first", tensor)).isEqualTo(9);
        }
    }
}
