package dev.hotbay.device.internal.memory;

import dev.hotbay.device.internal.scope.OwnerScope;
import dev.hotbay.shared.recording.LazyEvent;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Label;
import jdk.jfr.Name;

@Name("dev.hotbay.Allocation")
@Label("Allocation")
@Category("Hotbay")
@Description("Device or pinned memory taken from a cache or from the driver")
final class AllocationEvent extends LazyEvent {
    @Label("Device")
    String device = "";

    @Label("Kind")
    String kind = "";

    @Label("Scope")
    String scope = "";

    @Label("Size")
    @DataAmount
    long bytes;

    void report(Allocation allocation, OwnerScope owner) {
        if (shouldCommit()) {
            device = allocation.context().id();
            kind = allocation.kind().name();
            scope = owner.name();
            bytes = allocation.bytes();
            commit();
        }
    }
}
