package dev.hotbay.shared.revision;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.core.Status;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Version;

class RevisionsTest {
    private final List<String> tried = new ArrayList<>();
    private String serving = "";
    private final Revisions<String> revisions = new Revisions<>(each -> each.equals(serving));

    @Test
    void theHighestVersionThatWorksServes() {
        List.of("1.9.0", "2.0.0", "1.10.0").forEach(each -> revisions.add(each, "kind", Version.parseVersion(each)));

        revisions.choose("kind", candidate -> {
            tried.add(candidate.provider());
            if (candidate.provider().equals("2.0.0")) {
                candidate.refuse("It is broken.");
            } else {
                serving = candidate.provider();
            }
        });

        assertThat(tried).containsExactly("2.0.0", "1.10.0");
        assertThat(revisions.status("driver", "kind", _ -> List.of()).detail())
                .contains("1.10.0 is serving", "2.0.0 was refused. It is broken.", "1.9.0 is on standby");
        assertThat(List.of("1.9.0", "1.10.0", "2.0.0", "3.0.0"))
                .filteredOn(each -> revisions.hasRefused(each::equals))
                .containsExactly("2.0.0");
        serving = "";
        assertThat(revisions.hasRefused("2.0.0"::equals))
                .as("with none in its place")
                .isFalse();
    }

    @Test
    void aFaultIsKnownWhateverItsWords() {
        Status removed = Faults.removed("driver", "cuda", Version.emptyVersion);

        assertThat(Faults.isFault(new Status(removed.role(), removed.kind(), false, "Gone.")))
                .isTrue();
        assertThat(Faults.isFault(new Status("driver", "cuda", false, removed.detail())))
                .isFalse();
    }

    @Test
    void aRefusalDoesNotOutliveARescanThatCameDuringItsTry() {
        revisions.add("only", "kind", Version.emptyVersion);

        revisions.choose("kind", candidate -> {
            tried.add(candidate.provider());
            if (tried.size() == 1) {
                revisions.forgetRefusals("kind");
                candidate.refuse("Its library was missing.");
            } else {
                serving = candidate.provider();
            }
        });

        assertThat(serving).isEqualTo("only");
    }
}
