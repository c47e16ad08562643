package dev.hotbay.conformance.internal;

import java.util.ArrayList;
import java.util.List;

/** Every check of the kit, in the order run. */
final class Checks {
    private Checks() {}

    static List<Check> all() {
        List<Check> checks = new ArrayList<>();
        checks.addAll(BufferChecks.all());
        checks.addAll(CacheChecks.all());
        checks.addAll(SafetyChecks.all());
        checks.addAll(StreamChecks.all());
        checks.addAll(GraphChecks.all());
        checks.addAll(PinnedChecks.all());
        checks.addAll(PinnedSettingsChecks.all());
        checks.addAll(PinnedCaptureChecks.all());
        checks.addAll(DlpackChecks.all());
        checks.addAll(StorageChecks.all());
        checks.addAll(CollectiveChecks.all());
        checks.addAll(CollectiveFailureChecks.all());
        return checks;
    }
}
