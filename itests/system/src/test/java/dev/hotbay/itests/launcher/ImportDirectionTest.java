package dev.hotbay.itests.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.lang.syntax.ArchRuleDefinition;
import dev.hotbay.itests.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Imports point one way: to api, dlpack and ffm, and never to another bundle's implementation. */
class ImportDirectionTest {
    private static final String PREFIX = "dev.hotbay.";
    private static final Set<String> FOUNDATIONS = Set.of("api", "dlpack", "ffm");
    private static final Map<String, Path> JARS = new TreeMap<>();
    private static final Map<String, JavaClasses> CLASSES = new TreeMap<>();

    @BeforeAll
    static void readTheJars() throws IOException {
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

    @Test
    void aBundleUsesOnlyItselfAndWhatLiesBelowIt() {
        CLASSES.forEach((bundle, classes) -> {
            Set<String> allowed = new HashSet<>(packagesOf(bundle));
            below(bundle)
                    .forEach(lower -> packagesOf(lower).stream()
                            .filter(name -> !name.contains(".internal"))
                            .forEach(allowed::add));
            ArchRuleDefinition.noClasses()
                    .should()
                    .dependOnClassesThat(DescribedPredicate.<JavaClass>describe(
                            "are neither in " + bundle + " nor exported by " + below(bundle),
                            type -> type.getPackageName().startsWith(PREFIX)
                                    && !allowed.contains(type.getPackageName())))
                    .check(classes);
        });
    }

    @Test
    void theDemoIsAnOrdinaryApplication() {
        ArchRuleDefinition.noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.hotbay..spi..")
                .check(CLASSES.get("demo"));
    }

    @Test
    void onlyTheFoundationsAndTheLauncherExportPackagesAndNoBundleIsASingleton() throws IOException {
        for (var jar : JARS.entrySet()) {
            try (JarFile file = new JarFile(jar.getValue().toFile())) {
                var headers = file.getManifest().getMainAttributes();
                assertThat(headers.getValue("Export-Package") != null)
                        .as("%s exports", jar.getKey())
                        .isEqualTo(FOUNDATIONS.contains(jar.getKey())
                                || jar.getKey().equals("launcher"));
                assertThat(String.valueOf(headers.getValue("Bundle-SymbolicName")))
                        .doesNotContain("singleton");
            }
        }
    }

    private static List<String> below(String bundle) {
        return switch (bundle) {
            case "dlpack", "ffm" -> List.of();
            case "api" -> List.of("dlpack");
            case "demo", "launcher" -> List.of("api", "dlpack");
            default -> List.of("api", "dlpack", "ffm");
        };
    }

    private static Set<String> packagesOf(String bundle) {
        return CLASSES.get(bundle).stream().map(JavaClass::getPackageName).collect(Collectors.toSet());
    }
}
