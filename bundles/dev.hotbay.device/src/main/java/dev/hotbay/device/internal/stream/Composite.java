package dev.hotbay.device.internal.stream;

import dev.hotbay.core.Leasable;
import dev.hotbay.device.internal.memory.Access;
import dev.hotbay.device.spi.GraphMember;
import java.util.List;

/** Something held that stands for other work, as a graph does for what it recorded. */
public interface Composite extends Leasable {
    /** In the order in which they happen. */
    List<Access> accesses();

    List<GraphMember> members();
}
