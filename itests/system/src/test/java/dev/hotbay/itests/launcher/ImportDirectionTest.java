package dev.hotbay.itests.launcher;

import static dev.hotbay.itests.launcher.ProductJars.CLASSES;
import static dev.hotbay.itests.launcher.ProductJars.JARS;
import static dev.hotbay.itests.launcher.ProductJars.PREFIX;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.lang.syntax.ArchRuleDefinition;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Imports point one way: to api, dlpack and ffm, and never to another bundle's implementation. */
class ImportDirectionTest {
    private static final Set<String> FOUNDATIONS = Set.of("api", "dlpack", "ffm");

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
