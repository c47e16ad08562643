package dev.hotbay.itests.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import aQute.bnd.differ.Baseline;
import aQute.bnd.differ.DiffPluginImpl;
import aQute.bnd.osgi.Jar;
import aQute.bnd.osgi.Processor;
import aQute.bnd.service.diff.Delta;
import aQute.bnd.service.diff.Diff;
import dev.hotbay.itests.Command;
import java.util.List;
import java.util.Set;
import java.util.jar.Attributes;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** bnd's baselining: nothing of the last release is broken, and a package that has grown has a higher version. */
class ApiBaselineTest {
    @ParameterizedTest
    @ValueSource(strings = {"dev.hotbay.api", "dev.hotbay.dlpack", "dev.hotbay.ffm", "hotbay"})
    void everyChangeSinceTheReleaseIsCompatibleAndVersioned(String bundle) throws Exception {
        try (Jar built = built(bundle)) {
            assertThat(faults(built, bundle))
                    .as("Changes since cnf/baseline, which cnf/baseline/record renews for a release")
                    .isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.0.0", "2.0.0"})
    void aRemovedTypeIsNoticedWhateverTheVersion(String version) throws Exception {
        try (Jar built = built("dev.hotbay.api")) {
            built.remove("dev/hotbay/device/Holding.class");
            built.getManifest()
                    .getMainAttributes()
                    .compute(
                            new Attributes.Name("Export-Package"),
                            (_, exports) -> exports.toString().replaceAll("version=\"[^\"]*", "version=\"" + version));
            assertThat(faults(built, "dev.hotbay.api")).anyMatch(fault -> fault.contains("Holding"));
        }
    }

    private static Jar built(String name) throws Exception {
        return open("launcher/target/" + (name.equals("hotbay") ? name : "lib/" + name + "-1.1.0") + ".jar");
    }

    private static Jar open(String file) throws Exception {
        Jar jar = new Jar(Command.ROOT.resolve(file).toFile());
        // bnd heeds the exports only of a bundle, and the launcher is a plain jar.
        jar.getManifest().getMainAttributes().putValue("Bundle-ManifestVersion", "2");
        return jar;
    }

    private static List<String> faults(Jar built, String name) throws Exception {
        try (Jar released = open("cnf/baseline/" + name + ".jar");
                Processor reporter = new Processor()) {
            Set<Baseline.Info> packages = new Baseline(reporter, new DiffPluginImpl()).baseline(built, released, null);
            assertThat(packages).isNotEmpty();
            return packages.stream()
                    .filter(info -> info.mismatch || breaks(info))
                    .map(info -> info.packageName
                            + (breaks(info) ? " is broken by " : " needs version " + info.suggestedVersion + " for ")
                            + changes(info.packageDiff).toList())
                    .toList();
        }
    }

    private static boolean breaks(Baseline.Info info) {
        return Set.of(Delta.MAJOR, Delta.REMOVED).contains(info.packageDiff.getDelta());
    }

    private static Stream<String> changes(Diff diff) {
        return switch (diff.getDelta()) {
            case ADDED, REMOVED, CHANGED -> Stream.of(diff.getDelta() + " " + diff.getName());
            default -> diff.getChildren().stream().flatMap(ApiBaselineTest::changes);
        };
    }
}
