package dev.hotbay.dlpack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.dlpack.internal.process.NativeDestructors;
import java.io.Writer;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeleterLifetimeTest {
    @TempDir
    Path folder;

    /** Public, as another class loader's copy of it is called by reflection. */
    public static final class Exporter implements ToLongFunction<Runnable> {
        @Override
        public long applyAsLong(Runnable release) {
            var descriptor =
                    new TensorDescriptor(64, new DlDevice(DlDevice.CPU, 0), Layout.dense(DataType.UINT8, 1), false);
            return ManagedTensor.exportUnchecked(descriptor, Abi.VERSIONED, release)
                    .detach();
        }
    }

    /** Three revisions export and leave. The first of them makes the stub, as this JVM has not touched DLPack yet. */
    static final class Redeploys {
        public static void main(String[] args) throws Throwable {
            AtomicInteger releases = new AtomicInteger();
            List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
            Set<Long> deleters = new HashSet<>();
            for (int revision = 0; revision < 3; revision++) {
                Peer peer = Peer.consume(exportAndLeave(releases::incrementAndGet, loaders), Abi.VERSIONED);
                System.gc();
                deleters.add(peer.get("deleter"));
                peer.callDeleterOnNativeThread();
            }
            for (int i = 0; i < 50 && loaders.stream().anyMatch(loader -> loader.get() != null); i++) {
                System.gc();
                Thread.sleep(20);
            }
            System.getProperties().store(Writer.nullWriter(), "fails on a value that is not a string");
            System.out.println(releases + " releases, " + deleters.size() + " stub, "
                    + loaders.stream().filter(loader -> loader.get() != null).count() + " loaders");
        }

        @SuppressWarnings("unchecked")
        private static long exportAndLeave(Runnable release, List<WeakReference<ClassLoader>> loaders)
                throws Exception {
            URL[] path = {location(Abi.class), location(Exporter.class)};
            try (URLClassLoader loader = new URLClassLoader(path, null)) {
                loaders.add(new WeakReference<>(loader));
                Thread.currentThread().setContextClassLoader(loader);
                Object exporter = loader.loadClass(Exporter.class.getName())
                        .getConstructor()
                        .newInstance();
                return ((ToLongFunction<Runnable>) exporter).applyAsLong(release);
            } finally {
                Thread.currentThread().setContextClassLoader(null);
            }
        }

        private static URL location(Class<?> type) {
            return type.getProtectionDomain().getCodeSource().getLocation();
        }
    }

    /** Exits with an export live, after a native thread has called a deleter. */
    static final class Exits {
        public static void main(String[] args) throws Throwable {
            Peer.consume(new Exporter().applyAsLong(() -> {}), Abi.VERSIONED).callDeleterOnNativeThread();
            Peer live = Peer.consume(new Exporter().applyAsLong(() -> {}), Abi.VERSIONED);
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                while (live.get("deleter") != 0) {
                    Thread.yield();
                }
                Peer late = Peer.consume(new Exporter().applyAsLong(() -> {}), Abi.VERSIONED);
                System.out.println("deleters " + live.get("deleter") + " and " + late.get("deleter"));
            }));
            System.exit(0);
        }
    }

    /** Exits while a thread of a native library, which has called a deleter, waits to be joined by its destructor. */
    static final class ExitsWithThreadPool {
        public static void main(String[] args) throws Throwable {
            MemorySegment consume = SymbolLookup.libraryLookup(
                            Path.of("pool.so").toAbsolutePath(), Arena.global())
                    .findOrThrow("consume_on_pool");
            Linker.nativeLinker()
                    .downcallHandle(consume, FunctionDescriptor.ofVoid(ValueLayout.JAVA_LONG))
                    .invokeExact(new Exporter().applyAsLong(() -> System.out.println("released")));
            System.exit(0);
        }
    }

    /** Asks for the destructors to be skipped, with one registered that prints a word. */
    static final class SkipsDestructors {
        public static void main(String[] args) throws Throwable {
            Linker linker = Linker.nativeLinker();
            SymbolLookup libc = linker.defaultLookup();
            linker.downcallHandle(
                            libc.findOrThrow("__cxa_atexit"),
                            FunctionDescriptor.ofVoid(ValueLayout.ADDRESS, ValueLayout.ADDRESS, ValueLayout.ADDRESS))
                    .invokeExact(
                            libc.findOrThrow("puts"), Arena.global().allocateFrom("destructor"), MemorySegment.NULL);
            NativeDestructors.skipping().invokeExact();
            System.exit(0);
        }
    }

    static final class IsDenied {
        public static void main(String[] args) {
            try {
                new Exporter().applyAsLong(() -> {});
            } catch (DlpackException e) {
                System.out.println(e.getMessage());
            }
        }
    }

    @Test
    void oneStubServesEveryRevisionAndHoldsNoClassLoader() throws Exception {
        assertThat(run(Redeploys.class, "--enable-native-access=ALL-UNNAMED"))
                .isEqualTo("3 releases, 1 stub, 0 loaders");
    }

    @Test
    void exitTakesTheDeleterFromEveryLiveExport() throws Exception {
        assertThat(run(Exits.class, "--enable-native-access=ALL-UNNAMED")).isEqualTo("deleters 0 and 0");
    }

    @Test
    void aNativeThreadThatCalledADeleterDoesNotHangTheExit() throws Exception {
        execute(
                "cc",
                "-shared",
                "-fPIC",
                "-pthread",
                "-o",
                "pool.so",
                Path.of("src/test/c/pool.c").toAbsolutePath().toString());
        assertThat(run(ExitsWithThreadPool.class, "--enable-native-access=ALL-UNNAMED"))
                .isEqualTo("released\nbuffered by C");
    }

    @Test
    void theSwitchLetsNativeDestructorsRun() throws Exception {
        assertThat(run(SkipsDestructors.class, "-Dhotbay.exit.skip_destructors=on"))
                .doesNotEndWith("destructor");
        assertThat(run(SkipsDestructors.class, "-Dhotbay.exit.skip_destructors=Off"))
                .endsWith("destructor");
    }

    @Test
    void deniedNativeAccessNamesTheFlag() throws Exception {
        assertThat(run(IsDenied.class, "--illegal-native-access=deny")).contains("--enable-native-access=ALL-UNNAMED");
    }

    private String run(Class<?> main, String option) throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        return execute(java, option, "-cp", System.getProperty("java.class.path"), main.getName());
    }

    private String execute(String... command) throws Exception {
        Path output = folder.resolve("output");
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(process.waitFor(60, TimeUnit.SECONDS))
                    .as("the process ends")
                    .isTrue();
            assertThat(process.exitValue()).as(Files.readString(output)).isZero();
            return Files.readString(output).strip();
        } finally {
            process.destroyForcibly();
        }
    }
}
