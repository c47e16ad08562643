package dev.hotbay.itests.packaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.Command;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.loader.tools.Library;
import org.springframework.boot.loader.tools.LibraryScope;
import org.springframework.boot.loader.tools.Repackager;

/** The ways in which a program packs its jars. None of them has a Jackson, unless its test adds one. */
class PackagingTest {
    private static final Path TARGET = Command.ROOT.resolve("launcher/target");
    private static final String MAIN = Program.class.getName();
    private static final String MODULES = "hotbay\\.jar|dev\\.hotbay\\.(api|dlpack)-.*";

    @TempDir
    Path folder;

    private List<Path> jars;

    @BeforeEach
    void listJars() throws IOException {
        Path program = zip("program.jar", classes("", Program.class));
        try (Stream<Path> lib = Files.list(TARGET.resolve("lib"))) {
            String commandOnly = "(jackson|picocli|jakarta|dev\\.hotbay\\.(bench|demo|console|engine)).*";
            jars = Stream.concat(Stream.of(program, TARGET.resolve("hotbay.jar")), lib.sorted())
                    .filter(jar -> !is(jar, commandOnly))
                    .toList();
        }
    }

    @Test
    void besideAnOlderJackson() {
        Path jackson = Command.ROOT.resolve("itests/system/target/jackson-core-2.15.4.jar");
        assertThat(jackson).isRegularFile();
        assertThat(output("-cp", jackson + ":" + path(jars.stream()), MAIN)).containsExactly(Program.OUTPUT);
    }

    @Test
    void aSpringBootJar() throws IOException {
        Map<String, byte[]> entries = classes("", Program.class, BootProgram.class);
        entries.put(JarFile.MANIFEST_NAME, "Manifest-Version: 1.0\n".getBytes(UTF_8));
        Path application = zip("application.jar", entries);
        List<Path> libraries = Stream.concat(
                        jars.stream().skip(1),
                        ofTests("spring-(?!boot-loader).*|micrometer-(obs|com).*|commons-logging.*"))
                .toList();
        var repackager = new Repackager(application.toFile());
        repackager.setMainClass(BootProgram.class.getName());
        repackager.repackage(callback -> {
            for (Path jar : libraries) {
                callback.library(new Library(jar.toFile(), LibraryScope.COMPILE));
            }
        });

        assertThat(output("-jar", application)).containsExactly(Program.OUTPUT);
    }

    @Test
    void aWarInTomcatPackedAndUnpacked() throws IOException {
        Map<String, byte[]> entries = classes("WEB-INF/classes/", Program.class, WebProgram.class);
        entries.put("WEB-INF/web.xml", """
                <web-app xmlns="https://jakarta.ee/xml/ns/jakartaee" version="6.0" metadata-complete="true">
                  <absolute-ordering/>
                  <listener><listener-class>%s</listener-class></listener>
                </web-app>""".formatted(WebProgram.class.getName()).getBytes(UTF_8));
        for (Path jar : jars.subList(1, jars.size())) {
            entries.put("WEB-INF/lib/" + jar.getFileName(), Files.readAllBytes(jar));
        }
        Path war = zip("application.war", entries);
        String server = zip("server.jar", classes("", WebServer.class)) + ":" + path(ofTests("tomcat-.*"));

        assertThat(output("-XX:SoftRefLRUPolicyMSPerMB=0", "-cp", server, WebServer.class.getName(), war))
                .containsExactly(Program.OUTPUT, Program.OUTPUT, "0 class loaders leaked");
    }

    @Test
    void aMergedJarIsRefusedWithARemedy() throws IOException {
        Map<String, byte[]> entries = new LinkedHashMap<>();
        for (Path jar : jars) {
            try (ZipFile file = new ZipFile(jar.toFile())) {
                for (ZipEntry entry : Collections.list(file.entries())) {
                    entries.putIfAbsent(
                            entry.getName(), file.getInputStream(entry).readAllBytes());
                }
            }
        }
        Path merged = zip("merged.jar", entries);

        assertThat(refusal("-cp", merged, MAIN)).contains("merged into " + merged + ",", "jars of their own");
    }

    @Test
    void theModulePathIsRefusedWithARemedyThatWorks() {
        String all = path(jars.stream().skip(1));
        assertThat(refusal("-p", all, "--add-modules=dev.hotbay", "-cp", jars.getFirst(), MAIN))
                .contains("module path", "Leave only hotbay, dev.hotbay.api and dev.hotbay.dlpack");

        String modules = path(jars.stream().filter(jar -> is(jar, MODULES)));
        String rest = path(jars.stream().filter(jar -> !is(jar, MODULES)));
        assertThat(output("-p", modules, "--add-modules=dev.hotbay", "-cp", rest, MAIN))
                .containsExactly(Program.OUTPUT);
    }

    @Test
    void aBundleThatDoesNotResolveIsNamedWithWhatItLacks() throws IOException {
        Path driver = zip("driver.jar", Map.of(JarFile.MANIFEST_NAME, """
                Manifest-Version: 1.0
                Bundle-ManifestVersion: 2
                Bundle-SymbolicName: com.example.driver
                Import-Package: dev.hotbay.device.spi,com.example.vendor
                Service-Component: driver.xml
                """.getBytes(UTF_8)));

        assertThat(refusal("-cp", path(jars.stream()) + ":" + driver, MAIN))
                .contains("com.example.driver", "the package com.example.vendor", "embed any other library")
                .doesNotContain("osgi.wiring");
    }

    @Test
    void anExcludedFrameworkIsNamed() {
        String without = path(jars.stream().filter(jar -> !is(jar, "org\\.apache\\.felix\\.framework.*")));
        assertThat(refusal("-cp", without, MAIN)).contains("org.apache.felix.framework is not on the class path");
    }

    private List<String> output(Object... arguments) {
        return java(arguments).succeeds().out().lines().toList();
    }

    /** The message of the exception that ended the program. */
    private String refusal(Object... arguments) {
        String errors = java(arguments).exitsWith(1).err();
        String prefix = "Exception in thread \"main\" java.lang.IllegalStateException: Hotbay cannot start: ";
        assertThat(errors).contains(prefix);
        return errors.substring(errors.indexOf(prefix)).split("\n\tat ", 2)[0];
    }

    private Command.Result java(Object... arguments) {
        Stream<String> options = Stream.of("--enable-native-access=ALL-UNNAMED", "-XX:TieredStopAtLevel=1");
        return Command.of(
                        Path.of(System.getProperty("java.home"), "bin", "java"),
                        Stream.concat(options, Stream.of(arguments)).toArray())
                .in(folder)
                .run();
    }

    private Path zip(String name, Map<String, byte[]> entries) throws IOException {
        Path file = folder.resolve(name);
        try (var out = new ZipOutputStream(Files.newOutputStream(file))) {
            out.setLevel(0);
            for (var entry : entries.entrySet()) {
                out.putNextEntry(new ZipEntry(entry.getKey()));
                out.write(entry.getValue());
            }
        }
        return file;
    }

    private static Map<String, byte[]> classes(String prefix, Class<?>... types) throws IOException {
        Map<String, byte[]> entries = new LinkedHashMap<>();
        for (Class<?> type : types) {
            String name = type.getName().replace('.', '/') + ".class";
            try (InputStream in = type.getResourceAsStream("/" + name)) {
                entries.put(prefix + name, in.readAllBytes());
            }
        }
        return entries;
    }

    private static Stream<Path> ofTests(String pattern) {
        return Stream.of(System.getProperty("java.class.path").split(":"))
                .map(Path::of)
                .filter(jar -> is(jar, pattern));
    }

    private static boolean is(Path jar, String pattern) {
        return jar.getFileName().toString().matches(pattern);
    }

    private static String path(Stream<Path> jars) {
        return jars.map(Path::toString).collect(joining(":"));
    }
}
