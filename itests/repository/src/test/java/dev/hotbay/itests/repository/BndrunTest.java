package dev.hotbay.itests.repository;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import aQute.bnd.build.Container;
import aQute.bnd.build.ProjectLauncher;
import aQute.bnd.osgi.Builder;
import aQute.bnd.osgi.repository.SimpleIndexer;
import biz.aQute.resolve.Bndrun;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Pocl;
import dev.hotbay.itests.repository.app.Application;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** bnd resolves and launches an application with nothing but its own jar and the index. */
class BndrunTest {
    private static final Path REPOSITORY = Path.of(System.getProperty("hotbay.root"), "features/target/repository");

    @TempDir
    static Path folder;

    @BeforeAll
    static void buildTheApplication() throws Exception {
        File jar = folder.resolve("application.jar").toFile();
        try (Builder builder = new Builder()) {
            builder.setClasspath(System.getProperty("java.class.path").split(File.pathSeparator));
            builder.setBundleSymbolicName("application");
            builder.setPrivatePackage(Application.class.getPackageName());
            builder.build().write(jar);
            assertThat(builder.getErrors()).isEmpty();
        }
        new SimpleIndexer()
                .files(List.of(jar))
                .base(folder.toUri())
                .index(folder.resolve("index.xml").toFile());
    }

    @ParameterizedTest
    @CsvSource({
        "host, local, driver.host collective.shm",
        "cuda, nccl, driver.cuda collective.nccl storage.cufile collective.shm",
        "rocm, rccl, driver.rocm collective.rccl storage.hipfile collective.shm",
        "ascend, hccl, driver.ascend collective.hccl collective.shm",
        "opencl, local, driver.opencl collective.shm"
    })
    void eachStackResolvesAndRuns(String kind, String transport, String providers) throws Exception {
        writeSettings(kind);
        try (Bndrun run = including(kind + ".bndrun");
                ProjectLauncher launcher = run.getProjectLauncher()) {
            assertThat(providers(run)).containsExactlyInAnyOrder(providers.split(" "));
            StringBuffer output = new StringBuffer();
            launcher.setStreams(output, output);
            launcher.setTimeout(2, TimeUnit.MINUTES);
            launcher.launch();
            assertThat(output).contains("[1, 2, 3] on " + kind + ":0 by " + transport, "meet by shm and shm");
        }
    }

    @Test
    void anApplicationThatNamesNoStackGetsTheHostAndSharedMemory() throws Exception {
        try (Bndrun run = including("framework.bnd")) {
            assertThat(providers(run)).containsExactlyInAnyOrder("driver.host", "collective.shm");
        }
    }

    @Test
    void modelsGetAnEngine() throws Exception {
        String models = "-runrequires: osgi.service;filter:='(objectClass=dev.hotbay.model.Models)'";
        try (Bndrun run = bndrun("framework.bnd", models)) {
            assertThat(providers(run)).contains("engine.onnx", "driver.host");
        }
    }

    @Test
    void everyBundleOfTheIndexResolvesFromItAlone() throws Exception {
        List<String> requirements = new ArrayList<>();
        try (var bundles = Files.newDirectoryStream(REPOSITORY.resolve("dev/hotbay"), "dev.hotbay.*")) {
            bundles.forEach(bundle -> requirements.add("bnd.identity;id=" + bundle.getFileName()));
        }
        try (Bndrun run = bndrun("framework.bnd", "-runrequires: " + String.join(",", requirements))) {
            assertThat(providers(run)).contains("driver.cuda", "collective.mpi");
        }
    }

    private static Bndrun including(String file) throws Exception {
        return bndrun(file, """
                -standalone: index.xml
                -runrequires: bnd.identity;id=application
                -runproperties: settings="${.}/settings"
                -runvm: -XX:TieredStopAtLevel=1
                java: %s/bin/java
                """.formatted(System.getProperty("java.home")));
    }

    private static Bndrun bndrun(String included, String instructions) throws Exception {
        String text = "-include: \"" + REPOSITORY.resolve(included) + "\"\n" + instructions;
        return Bndrun.createBndrun(
                null, Files.writeString(folder.resolve("my.bndrun"), text).toFile());
    }

    /** The drivers, transports, storage providers and engines that the resolver picks. */
    private static List<String> providers(Bndrun run) throws Exception {
        Collection<Container> bundles = run.getRunbundles();
        assertThat(run.getErrors()).isEmpty();
        return bundles.stream()
                .map(Container::getBundleSymbolicName)
                .filter(name -> name.matches("dev\\.hotbay\\.(driver|collective|storage|engine)\\..*"))
                .map(name -> name.substring("dev.hotbay.".length()))
                .toList();
    }

    private static void writeSettings(String kind) throws Exception {
        List<String> lines = new ArrayList<>();
        settings(kind).forEach((key, value) -> lines.add("hotbay." + key.replaceFirst("\\.(\\w+)$", " $1 ") + value));
        lines.add("application device.target (device.id=" + kind + ":0)");
        Files.write(folder.resolve("settings"), lines);
    }

    private static Map<String, String> settings(String kind) {
        return switch (kind) {
            case "host" -> Map.of();
            case "opencl" -> {
                assumeTrue(Pocl.isExpected(), "PoCL is not installed: run cnf/setup/opencl.sh.");
                yield Map.of("driver.opencl.library", Pocl.library().toString());
            }
            default -> {
                Emulator emulator = Emulator.valueOf(kind.toUpperCase(Locale.ROOT));
                assumeTrue(emulator.isAvailable(), "The emulator needs the headers of cnf/setup/headers.sh.");
                yield emulator.settings();
            }
        };
    }
}
