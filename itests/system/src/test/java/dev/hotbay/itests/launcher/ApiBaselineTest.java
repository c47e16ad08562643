package dev.hotbay.itests.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import aQute.bnd.differ.Baseline;
import aQute.bnd.differ.DiffPluginImpl;
import aQute.bnd.osgi.Jar;
import aQute.bnd.osgi.Processor;
import aQute.bnd.service.diff.Delta;
import aQute.bnd.service.diff.Diff;
import dev.hotbay.itests.Command;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** bnd's baselining: an exported package that differs from the last release has the version that its change needs. */
class ApiBaselineTest {
    @ParameterizedTest
    @ValueSource(strings = {"api", "dlpack", "ffm"})
    void everyChangeSinceTheReleaseIsVersioned(String bundle) throws Exception {
        try (Jar built = built(bundle)) {
            assertThat(unversionedChanges(built, bundle))
                    .as("Changes since cnf/baseline, which cnf/baseline/record renews for a release")
                    .isEmpty();
        }
    }

    @Test
    void aRemovedTypeIsNoticed() throws Exception {
        try (Jar built = built("api")) {
            built.remove("dev/hotbay/device/Holding.class");
            assertThat(unversionedChanges(built, "api")).anyMatch(change -> change.contains("Holding"));
        }
    }

    private static Jar built(String bundle) throws IOException {
        return new Jar(Command.ROOT
                .resolve("launcher/target/lib/dev.hotbay." + bundle + "-1.0.0.jar")
                .toFile());
    }

    private static List<String> unversionedChanges(Jar built, String bundle) throws Exception {
        try (Jar released = new Jar(Command.ROOT
                        .resolve("cnf/baseline/dev.hotbay." + bundle + ".jar")
                        .toFile());
                Processor reporter = new Processor()) {
            return new Baseline(reporter, new DiffPluginImpl())
                    .baseline(built, released, null).stream()
                            .filter(info -> info.mismatch || info.packageDiff.getDelta() == Delta.REMOVED)
                            .map(info -> info.packageName + " needs version " + info.suggestedVersion + " for "
                                    + changes(info.packageDiff).toList())
                            .toList();
        }
    }

    private static Stream<String> changes(Diff diff) {
        return switch (diff.getDelta()) {
            case ADDED, REMOVED, CHANGED -> Stream.of(diff.getDelta() + " " + diff.getName());
            default -> diff.getChildren().stream().flatMap(ApiBaselineTest::changes);
        };
    }
}
