package dev.hotbay.itests.repository;

import static dev.hotbay.itests.repository.Poms.ROOT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.repository.Poms.Pom;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

/** What a release holds: the BOM's list, and the licences of what is bundled. */
class PublishedTest {
    private static final Pattern EMBEDDED = Pattern.compile("[^/]+\\.(jar|so|min\\.js)$");

    @Test
    void theBomListsEveryPublishedModuleAndNothingElse() throws Exception {
        List<String> published = Poms.all().stream()
                .filter(pom -> !pom.texts("packaging").contains("pom"))
                .filter(pom -> pom.texts("properties/maven.deploy.skip").isEmpty())
                .filter(pom -> !pom.texts("parent/artifactId").contains("hotbay-itests"))
                .map(Pom::name)
                // It is published for its sources. Its classes are copied into the bundles.
                .filter(name -> !name.equals("hotbay-shared"))
                .toList();
        Pom bom = Poms.all().stream()
                .filter(pom -> pom.name().equals("hotbay-bom"))
                .findAny()
                .orElseThrow();

        assertThat(bom.texts("dependencyManagement//dependency[not(type)]/artifactId"))
                .as("bom/pom.xml")
                .containsExactlyInAnyOrderElementsOf(published);
        assertThat(bom.texts("parent"))
                .as("a parent, whose versions it would pass on")
                .isEmpty();
    }

    @Test
    void theProductBuildsFromNothingUnderItests() throws Exception {
        List<Pom> all = Poms.all();
        List<Pom> tests = all.stream()
                .filter(pom -> pom.folder().startsWith(ROOT.resolve("itests")))
                .toList();
        for (Pom pom : all) {
            if (!tests.contains(pom)) {
                assertThat(pom.texts("dependencies/dependency/artifactId"))
                        .as("the dependencies of %s", pom.name())
                        .doesNotContainAnyElementsOf(
                                tests.stream().map(Pom::name).toList());
            }
        }
    }

    @Test
    void theNoticeNamesEveryLibraryThatShipsAndIsInEachJarThatEmbedsOne() throws IOException {
        String notice = Files.readString(ROOT.resolve("NOTICE"));
        List<String> libraries = new ArrayList<>();
        for (Path jar : shipped()) {
            if (!jar.getFileName().toString().startsWith("dev.hotbay.")) {
                libraries.add(jar.getFileName().toString());
                continue;
            }
            try (ZipFile file = new ZipFile(jar.toFile())) {
                List<String> embedded = file.stream()
                        .map(ZipEntry::getName)
                        .flatMap(name -> EMBEDDED.matcher(name).results())
                        .map(match -> match.group())
                        .toList();
                libraries.addAll(embedded);
                assertThat(file.getEntry("META-INF/LICENSE"))
                        .as("the licence in %s", jar)
                        .isNotNull();
                assertThat(file.getEntry("META-INF/NOTICE") != null)
                        .as("whether %s, which embeds %s, has the notice", jar, embedded)
                        .isEqualTo(!embedded.isEmpty());
            }
        }

        assertThat(libraries)
                .contains("jackson-core.jar")
                .allSatisfy(file -> assertThat(notice)
                        .contains(file.replaceFirst("(-\\d.*)?\\.jar$", "")
                                .replaceFirst("^(org\\.apache\\.felix|org\\.osgi)\\..*", "$1.*")));
    }

    private static List<Path> shipped() throws IOException {
        try (Stream<Path> command = Files.list(ROOT.resolve("launcher/target/lib"));
                Stream<Path> repository = Files.walk(ROOT.resolve("features/target/repository"))) {
            return Stream.concat(command, repository)
                    .filter(file -> file.toString().endsWith(".jar"))
                    .toList();
        }
    }
}
