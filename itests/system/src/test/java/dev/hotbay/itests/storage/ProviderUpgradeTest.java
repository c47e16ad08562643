package dev.hotbay.itests.storage;

import static dev.hotbay.itests.storage.EmulatedStack.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Lease;
import dev.hotbay.core.Metric;
import dev.hotbay.core.MetricSource;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Knob;
import dev.hotbay.emulators.Live;
import dev.hotbay.itests.Command;
import dev.hotbay.itests.launcher.TestBundle;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.Storage.Mode;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.Submission;
import dev.hotbay.storage.spi.DirectStorage;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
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
import org.osgi.framework.BundleException;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.ServiceRegistration;
import org.osgi.framework.wiring.BundleWiring;
import org.osgi.framework.wiring.FrameworkWiring;

/** Revisions of a storage provider come and go under an open file, a registered buffer and a registered stream. */
@ParameterizedClass
@EnumSource(names = {"CUDA", "ROCM"})
@Timeout(120)
class ProviderUpgradeTest {
    private static final byte[] DATA = DirectStorageTest.pattern(3 * 4096);
    private static final int ROUNDS = System.getenv("HOTBAY_TEST_FULL") == null ? 2 : 100;
    private static EmulatedStack stack;
    private static Bundle builtIn;

    @Parameter
    Emulator vendor;

    @TempDir
    Path folder;

    private StorageFile file;
    private Buffer buffer;
    private DeviceStream stream;
    private List<Lease> registrations;

    @BeforeParameterizedClassInvocation
    static void start(Emulator vendor) {
        stack = new EmulatedStack(vendor, Map.of());
        builtIn = stack.provider();
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        if (stack != null) {
            stack.close();
        }
    }

    @BeforeEach
    void open() throws IOException {
        vendor.reset();
        file = stack.open(Files.write(folder.resolve("data"), DATA), Mode.WRITE);
        buffer = stack.allocateAligned(DATA.length);
        stream = stack.device.newStream();
        registrations = List.of(stack.storage.register(buffer), stack.storage.register(stream));
        assertDirect(file.read(0, buffer));
    }

    @AfterEach
    void nothingStaysRegistered() throws BundleException {
        vendor.releaseAll();
        builtIn.start();
        registrations.forEach(Lease::close);
        List.<Runnable>of(file::close, buffer::close, stream::close).forEach(Runnable::run);
        stack.awaitNothingHeld();
        assertThat(vendor.misuse()).isEmpty();
    }

    @Test
    void registrationsPassByHandleUnderLoadAndOldRevisionsAreCollected() throws Exception {
        var stop = new AtomicBoolean();
        var reads = new AtomicInteger();
        var load = CompletableFuture.runAsync(
                () -> {
                    while (!stop.get()) {
                        buffer.fill((byte) 0);
                        assertDirect(reads.get() % 2 == 0 ? file.read(0, buffer) : file.read(0, buffer, stream));
                        reads.incrementAndGet();
                    }
                },
                Thread::startVirtualThread);
        long opens = vendor.calls(stack.call("DriverOpen"));
        List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
        try {
            for (int round = 0; round < ROUNDS; round++) {
                Bundle newer = install("9.0." + round);
                assertThat(status().detail()).contains("9.0." + round + " is serving", builtIn.getVersion() + " is on");
                builtIn.stop();
                int before = reads.get();
                eventually(
                        () -> assertThat(load.isDone() || reads.get() > before).isTrue());
                builtIn.start();
                loaders.add(uninstall(newer));
                assertThat(status().detail()).contains(builtIn.getVersion() + " is serving");
            }
        } finally {
            stop.set(true);
        }
        load.join();
        for (String call : List.of("HandleRegister", "BufRegister", "StreamRegister")) {
            assertThat(vendor.calls(stack.call(call))).as(call).isOne();
        }
        assertThat(vendor.calls(stack.call("DriverOpen"))).isEqualTo(opens);
        assertThat(vendor.live(Live.FILE_DRIVERS)).isOne();
        assertCollected(loaders);
    }

    @Test
    void aQueuedTransferGoesOnWithTheSuccessorAndDoesNotKeepTheOldRevision() throws Exception {
        Bundle newer = install("9.1.0");
        buffer.fill((byte) 0);
        vendor.stall(stream.handle());
        stream.fill(buffer, (byte) 1);
        Submission queued = file.read(0, buffer, stream);
        assertCollected(List.of(uninstall(newer)));
        assertThat(queued.isDone()).isFalse();
        vendor.releaseAll();
        assertDirect(queued);
    }

    @Test
    void aProviderWithoutTheHandOverGetsEverythingRegisteredAnew() throws Exception {
        ServiceRegistration<DirectStorage> plain = offerPlainRevision(false);
        try {
            eventually(() -> assertThat(vendor.calls(stack.call("BufRegister"))).isEqualTo(2));
            assertNamedByItsBase();
            vendor.stall(stream.handle());
            stream.fill(buffer, (byte) 1);
            Submission queued = file.read(0, buffer, stream);
            var leaving = CompletableFuture.runAsync(plain::unregister, Thread.ofPlatform()::start);
            eventually(() -> assertThat(status().detail()).doesNotContain("9.2.0"));
            vendor.releaseAll();
            assertDirect(queued);
            leaving.join();
        } finally {
            removeNewerRevisions();
        }
        eventually(() -> assertThat(vendor.calls(stack.call("BufRegister"))).isEqualTo(3));
        assertNamedByItsBase();
        eventually(() -> assertThat(vendor.live())
                .containsAllEntriesOf(Map.of(
                        Live.FILE_DRIVERS, 1L, Live.FILE_HANDLES, 1L, Live.FILE_BUFFERS, 1L, Live.FILE_STREAMS, 1L)));
    }

    @Test
    void aNewerRevisionThatDoesNotWorkChangesNothing() throws Exception {
        ServiceRegistration<DirectStorage> broken = offerPlainRevision(true);
        try {
            assertThat(status().detail())
                    .contains(builtIn.getVersion() + " is serving", "9.2.0 was refused. It is broken.");
            ServiceReference<DirectStorage> offer = broken.getReference();
            assertThat(((StatusSource) stack.storage)
                            .hasRefused(offer.getBundle().getBundleContext().getService(offer)))
                    .isTrue();
            assertNamedByItsBase();
            assertThat(vendor.calls(stack.call("BufRegister"))).isOne();
        } finally {
            broken.unregister();
            removeNewerRevisions();
        }
    }

    @Test
    void aProviderThatArrivesLateGetsTheOpenFileAndTheRegisteredBuffer() throws Exception {
        builtIn.stop();
        assertThat(vendor.live(Live.FILE_DRIVERS)).isZero();
        try (StorageFile early = stack.open(file.path(), Mode.READ);
                Buffer other = stack.allocateAligned(DATA.length);
                Lease _ = stack.storage.register(other)) {
            Submission staged = early.read(0, buffer);
            staged.await();
            assertThat(staged.route().kind()).isEqualTo(Route.Kind.STAGED);
            builtIn.start();
            assertDirect(early.read(0, buffer));
            eventually(() -> assertThat(vendor.live())
                    .containsEntry(Live.FILE_BUFFERS, 2L)
                    .containsEntry(Live.FILE_STREAMS, 1L));
        }
    }

    @Test
    void bytesFallbacksAndFailuresAreCounted() {
        List<Long> before = counts();
        file.read(0, buffer).await();
        vendor.set(Knob.TRANSFER_ERROR, 22);
        file.read(0, buffer).await();
        file.read(0, buffer, stream).await();
        assertThatThrownBy(file.read(DATA.length, buffer)::await).isInstanceOf(StorageException.class);
        assertThat(counts())
                .containsExactly(
                        before.get(0) + DATA.length,
                        before.get(1) + 2L * DATA.length,
                        before.get(2) + 2,
                        before.get(3) + 1);
    }

    private List<Long> counts() {
        String device = stack.device.id();
        String best = stack.bestKind().toString();
        return List.of(
                count("hotbay.storage.bytes", Map.of("device", device, "route", best, "direction", "read")),
                count("hotbay.storage.bytes", Map.of("device", device, "route", "staged", "direction", "read")),
                count("hotbay.fallbacks", Map.of("what", "storage")),
                count("hotbay.failures", Map.of("what", "storage", "device", device)));
    }

    private static long count(String name, Map<String, String> tags) {
        return ((MetricSource) stack.storage)
                .metrics().stream()
                        .filter(each -> each.name().equals(name) && each.tags().equals(tags))
                        .mapToLong(Metric::value)
                        .sum();
    }

    /** A newer revision with only the methods of {@link DirectStorage}, as one built against release 1.0.0 has. */
    private ServiceRegistration<DirectStorage> offerPlainRevision(boolean broken) throws Exception {
        Bundle newer = install("9.2.0", false);
        String product = vendor == Emulator.CUDA ? "CuFile" : "HipFile";
        String prefix = "storage." + status().kind() + ".";
        Map<String, String> settings = vendor.settings().entrySet().stream()
                .filter(each -> each.getKey().startsWith(prefix))
                .collect(Collectors.toMap(each -> each.getKey().substring(prefix.length()), Map.Entry::getValue));
        Object real = newer.loadClass(newer.getSymbolicName() + ".internal." + product + "Storage")
                .getConstructor(Map.class)
                .newInstance(settings);
        var plain = (DirectStorage) Proxy.newProxyInstance(
                DirectStorage.class.getClassLoader(),
                new Class<?>[] {DirectStorage.class},
                (self, method, arguments) -> {
                    if (method.getName().equals("equals")) {
                        return System.identityHashCode(self) == System.identityHashCode(arguments[0]);
                    }
                    if (broken && method.getName().equals("open")) {
                        throw new StorageException("It is broken.");
                    }
                    try {
                        return method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
        Path jar = TestBundle.empty(folder.resolve("plain.jar"), "9.2.0");
        Bundle owner = stack.hotbay.context().installBundle(jar.toUri().toString());
        owner.start();
        return owner.getBundleContext().registerService(DirectStorage.class, plain, null);
    }

    private static void removeNewerRevisions() throws BundleException {
        for (Bundle bundle : stack.hotbay.context().getBundles()) {
            if (bundle.getVersion().toString().equals("9.2.0")) {
                bundle.uninstall();
            }
        }
    }

    private Bundle install(String version) throws Exception {
        return install(version, true);
    }

    private Bundle install(String version, boolean start) throws Exception {
        Path original = Command.ROOT.resolve(
                "bundles/%1$s/target/%1$s-%2$s.jar".formatted(builtIn.getSymbolicName(), builtIn.getVersion()));
        Path jar = TestBundle.revision(original, version, folder.resolve(version + ".jar"));
        Bundle bundle = stack.hotbay.context().installBundle(jar.toUri().toString());
        if (start) {
            bundle.start();
        }
        return bundle;
    }

    private static WeakReference<ClassLoader> uninstall(Bundle bundle) throws BundleException {
        var loader = new WeakReference<>(bundle.adapt(BundleWiring.class).getClassLoader());
        bundle.uninstall();
        var refreshed = new CompletableFuture<>();
        stack.hotbay
                .context()
                .getBundle(0)
                .adapt(FrameworkWiring.class)
                .refreshBundles(List.of(bundle), refreshed::complete);
        refreshed.join();
        return loader;
    }

    private static void assertCollected(List<WeakReference<ClassLoader>> loaders) {
        eventually(() -> {
            System.gc();
            assertThat(loaders).allMatch(loader -> loader.refersTo(null));
        });
    }

    private Status status() {
        return ((StatusSource) stack.storage)
                .status().stream()
                        .filter(status -> status.kind().equalsIgnoreCase(stack.call("")))
                        .findAny()
                        .orElseThrow();
    }

    private void assertNamedByItsBase() {
        try (Buffer part = buffer.slice(4096, 4096)) {
            eventually(() -> {
                assertDirect(file.read(4096, part));
                assertThat(vendor.lastArguments(stack.call("Read"))[1]).isEqualTo(buffer.address());
            });
        }
    }

    private void assertDirect(Submission read) {
        read.await();
        assertThat(read.route().kind()).as(read.route().reason()).isEqualTo(stack.bestKind());
        assertThat(buffer.toByteArray()).isEqualTo(DATA);
    }
}
