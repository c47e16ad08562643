package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectFilled;
import static dev.hotbay.conformance.internal.StorageChecks.open;
import static dev.hotbay.conformance.internal.StorageChecks.pattern;
import static dev.hotbay.conformance.internal.Trial.MIB;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.pinned.PinnedPool;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.Submission;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.function.Supplier;

/**
 * What only cuFile or hipFile can pass. The ranges are aligned, so that no piece has a reason to be staged; where the
 * work is staged all the same, these are skipped.
 */
final class VendorStorageChecks {
    private static final int BYTES = 2 * MIB;

    private VendorStorageChecks() {}

    static List<Check> all() {
        return List.of(
                Check.alone("storage.vendor-reads-without-staging", VendorStorageChecks::reads),
                Check.alone("storage.vendor-writes-without-staging", VendorStorageChecks::writes),
                Check.of("storage.vendor-follows-pending-work", VendorStorageChecks::followsPendingWork));
    }

    private static void reads(Trial trial) throws IOException {
        byte[] data = pattern(BYTES);
        StorageFile file = open(trial, data);
        Buffer target = trial.filled(BYTES, 0xFF);
        expectNoPinnedMemory(trial, () -> file.read(0, target));
        expectEqual("What was read", data, target.toByteArray());
    }

    private static void writes(Trial trial) throws IOException {
        byte[] data = pattern(BYTES);
        StorageFile file = open(trial, new byte[BYTES]);
        Buffer source = trial.filled(BYTES, 0);
        source.write(data);
        expectNoPinnedMemory(trial, () -> file.write(0, source));
        expectEqual("The file", data, Files.readAllBytes(file.path()));
    }

    private static void followsPendingWork(Trial trial) throws IOException {
        StorageFile file = open(trial, new byte[BYTES]);
        DeviceStream stream = trial.stream();
        var backlog = new Backlog(trial, trial.device());
        Buffer source = trial.filled(BYTES, 0);
        Buffer target = trial.filled(BYTES, 0);
        finishByVendor(trial, file.read(0, target, stream));
        Backlog.lengthen(copies -> {
            source.fill((byte) 1);
            target.fill((byte) 2);
            Witness work = backlog.queue(stream, copies);
            stream.fill(source, (byte) 9);
            Submission write = file.write(0, source, stream);
            Submission read = file.read(0, target, stream);
            boolean pending = work.isPending();
            finishByVendor(trial, write);
            expect(work.hasArrived(), "A write ended while earlier copies on its stream were still pending.");
            finishByVendor(trial, read);
            expectFilled("What went through the file behind pending work", 9, target);
            return pending;
        });
    }

    /** A route is only a claim. The pool's figures show whether the bytes went through the host after all. */
    private static void expectNoPinnedMemory(Trial trial, Supplier<Submission> transfer) {
        PinnedPool pool = trial.pool();
        CacheStats before = pool.stats();
        finishByVendor(trial, transfer.get());
        expectEqual("Pinned bytes taken meanwhile", 0, PinnedChecks.growth(pool, before, "active_bytes.allocated"));
    }

    private static void finishByVendor(Trial trial, Submission transfer) {
        StorageChecks.finish(trial, transfer);
        if (trial.device().isHost() || transfer.route().kind() == Route.Kind.STAGED) {
            throw new Trial.Skipped("No vendor's library carries the work.");
        }
    }
}
