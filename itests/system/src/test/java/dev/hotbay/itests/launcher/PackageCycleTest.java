package dev.hotbay.itests.launcher;

import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Within a jar, no package depends on itself by way of others, and no more does a package with all that is under it. */
class PackageCycleTest {
    static Stream<String> bundles() {
        return ProductJars.CLASSES.keySet().stream();
    }

    @ParameterizedTest
    @MethodSource("bundles")
    void aBundlesPackagesFormNoCycle(String bundle) {
        check(ProductJars.CLASSES.get(bundle));
    }

    /** In each chain, a class of one package uses a class of the next. */
    @ParameterizedTest
    @ValueSource(strings = {"a b a", "a a.inner a", "a.one.x b c a.one.x", "a.one b a.two"})
    void aCycleIsFound(String chain, @TempDir Path folder) throws IOException {
        List<String> packages = List.of(chain.split(" "));
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-d", folder.toString()));
        for (int index = 0; index < packages.size(); index++) {
            String next = index + 1 < packages.size()
                    ? "dev.toy.internal.%s.C%d next;".formatted(packages.get(index + 1), index + 1)
                    : "";
            String code =
                    "package dev.toy.internal.%s; public class C%d { %s }".formatted(packages.get(index), index, next);
            arguments.add(Files.writeString(folder.resolve("C" + index + ".java"), code)
                    .toString());
        }
        ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(String[]::new));
        JavaClasses classes = new ClassFileImporter().importPath(folder);

        assertThatThrownBy(() -> check(classes)).hasMessageContaining("Cycle detected");
    }

    private static void check(JavaClasses classes) {
        slices().matching("dev.(**)").should().beFreeOfCycles().check(classes);
        Set<String> parents = new TreeSet<>();
        for (JavaClass type : classes) {
            // An exported package keeps its name for good, so only the internal ones must also nest by their rank.
            for (String name = parent(type.getPackageName()); name.contains(".internal"); name = parent(name)) {
                parents.add(name);
            }
        }
        for (String parent : parents) {
            slices().matching(parent + ".(*)..").should().beFreeOfCycles().check(classes);
        }
    }

    private static String parent(String packageName) {
        return packageName.substring(0, Math.max(0, packageName.lastIndexOf('.')));
    }
}
