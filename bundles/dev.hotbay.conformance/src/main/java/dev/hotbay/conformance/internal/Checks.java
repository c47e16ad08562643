package dev.hotbay.conformance.internal;

import java.util.ArrayList;
import java.util.List;

/** Every check of the kit, in the order run. The driver's own come first, as a fault there explains the later ones. */
final class Checks {
    private Checks() {}

    static List<Check> all() {
        List<Check> checks = new ArrayList<>();
        checks.addAll(DriverMemoryChecks.all());
        checks.addAll(DriverStreamChecks.all());
        checks.addAll(DriverGraphChecks.all());
        checks.addAll(DriverAbilityChecks.all());
        checks.addAll(BufferChecks.all());
        checks.addAll(CacheChecks.all());
        checks.addAll(SegmentChecks.all());
        checks.addAll(SafetyChecks.all());
        checks.addAll(StreamChecks.all());
        checks.addAll(LayoutChecks.all());
        checks.addAll(PendingWorkChecks.all());
        checks.addAll(GraphChecks.all());
        checks.addAll(KernelChecks.all());
        checks.addAll(PinnedChecks.all());
        checks.addAll(PinnedSettingsChecks.all());
        checks.addAll(PinnedCaptureChecks.all());
        checks.addAll(SharingChecks.all());
        checks.addAll(DlpackChecks.all());
        checks.addAll(StorageChecks.all());
        checks.addAll(VendorStorageChecks.all());
        checks.addAll(ModelChecks.all());
        checks.addAll(CollectiveChecks.all());
        checks.addAll(VendorCollectiveChecks.all());
        checks.addAll(CollectiveFailureChecks.all());
        checks.addAll(PeerChecks.all());
        return checks;
    }
}
