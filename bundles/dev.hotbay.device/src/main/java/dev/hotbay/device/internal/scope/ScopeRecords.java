package dev.hotbay.device.internal.scope;

import dev.hotbay.device.internal.driver.Stripes;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** One scope's records. Buffers and tensors are many and close in any order, so theirs are spread over several lists. */
final class ScopeRecords {
    private final RecordList ordered = new RecordList();
    private final AtomicReferenceArray<@Nullable RecordList> stripes = new AtomicReferenceArray<>(Stripes.COUNT);
    private boolean sealed;

    /** For what must close newest first. */
    RecordList ordered() {
        return ordered;
    }

    RecordList ofThisThread() {
        int stripe = Stripes.ofThisThread();
        RecordList list = stripes.get(stripe);
        return list != null ? list : open(stripe);
    }

    synchronized void seal() {
        sealed = true;
        ordered.seal();
        for (int stripe = 0; stripe < Stripes.COUNT; stripe++) {
            RecordList list = stripes.get(stripe);
            if (list != null) {
                list.seal();
            }
        }
    }

    /** In the order in which to close them. */
    List<ResourceRecord> toList() {
        List<ResourceRecord> all = ordered.toList();
        for (int stripe = 0; stripe < Stripes.COUNT; stripe++) {
            RecordList list = stripes.get(stripe);
            if (list != null) {
                all.addAll(list.toList());
            }
        }
        return all;
    }

    private synchronized RecordList open(int stripe) {
        RecordList list = sealed ? ordered : stripes.get(stripe);
        if (list == null) {
            list = new RecordList();
            stripes.set(stripe, list);
        }
        return list;
    }
}
