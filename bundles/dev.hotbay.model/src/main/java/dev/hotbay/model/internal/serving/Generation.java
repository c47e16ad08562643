package dev.hotbay.model.internal.serving;

import dev.hotbay.core.Lease;
import dev.hotbay.model.internal.engine.StartedEngine;
import dev.hotbay.model.internal.session.SessionSource;
import dev.hotbay.model.internal.snapshot.Snapshot;
import dev.hotbay.model.internal.snapshot.SnapshotFolders;
import dev.hotbay.model.spi.Engine;
import java.nio.file.Path;

/**
 * One version of a model: all that is needed to load it again.
 *
 * @param origin the file as the caller named it
 * @param kind its engine's
 * @param lease the model's hold on the snapshot and the weights, which each session shares
 */
record Generation(Path origin, String kind, Snapshot snapshot, Recipe recipe, Lease lease) {
    static Generation of(Path origin, StartedEngine on, Recipe recipe, SnapshotFolders folders) {
        Engine engine = on.engine();
        Snapshot snapshot = Snapshot.take(origin, folders, copy -> engine.externalFiles(copy, recipe.weightNames()));
        Recipe held = recipe.share();
        return new Generation(origin, engine.kind(), snapshot, held, Lease.of(() -> {
            held.close();
            snapshot.close();
        }));
    }

    SessionSource source() {
        return new SessionSource(snapshot.file(), recipe.weights(), recipe.threads(), recipe.evictable());
    }
}
