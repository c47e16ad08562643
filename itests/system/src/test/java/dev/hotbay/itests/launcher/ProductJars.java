package dev.hotbay.itests.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.hotbay.itests.Command;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarFile;
import java.util.stream.Stream;

/** The jars of the command, read once, by short names such as {@code driver.cuda} and {@code launcher}. */
final class ProductJars {
    static final String PREFIX = "dev.hotbay.";
    static final Map<String, Path> JARS = new TreeMap<>();
    static final Map<String, JavaClasses> CLASSES = new TreeMap<>();

    static {
        try {
            read();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private ProductJars() {}

    private static void read() throws IOException {
        Path target = Command.ROOT.resolve("launcher/target");
        try (Stream<Path> jars = Files.list(target.resolve("lib"))) {
            jars.filter(jar -> jar.getFileName().toString().startsWith(PREFIX))
                    .forEach(jar -> JARS.put(
                            jar.getFileName()
                                    .toString()
                                    .substring(PREFIX.length())
                                    .replaceFirst("-.*", ""),
                            jar));
        }
        JARS.put("launcher", target.resolve("hotbay.jar"));
        // Only the names of the classes that a jar uses matter here.
        ArchConfiguration.get().setResolveMissingDependenciesFromClassPath(false);
        for (var jar : JARS.entrySet()) {
            try (JarFile file = new JarFile(jar.getValue().toFile())) {
                CLASSES.put(jar.getKey(), new ClassFileImporter().importJar(file));
            }
        }
        assertThat(CLASSES).containsKeys("api", "device", "driver.cuda");
    }
}
