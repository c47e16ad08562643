package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.DriverMemoryChecks.random;
import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectSoon;
import static dev.hotbay.conformance.internal.Expect.expectThrows;
import static dev.hotbay.conformance.internal.Trial.MIB;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.SharedMemory;
import dev.hotbay.device.spi.ExportableMemory;
import dev.hotbay.device.spi.ExportableMemory.Mapping;
import dev.hotbay.shared.descriptor.Descriptors;
import java.util.List;
import java.util.function.Supplier;

/**
 * What a driver that exports memory owes. Another process gets nothing but a copy of the descriptor, and so does each
 * import here.
 */
final class SharingChecks {
    /** More than one of any vendor's granules, and a multiple of none. */
    private static final int BYTES = 2 * MIB + 37;

    private SharingChecks() {}

    static List<Check> all() {
        return List.of(
                Check.of("driver.imports-the-memory-that-it-exported", SharingChecks::imports),
                Check.of("driver.guards-exported-memory", SharingChecks::guards),
                Check.of("sharing.attached-memory-outlives-its-maker", SharingChecks::attaches));
    }

    private static void imports(Trial trial) {
        RawDevice raw = trial.raw();
        ExportableMemory exports = raw.ability(ExportableMemory.class);
        long stream = raw.stream();
        Mapping made = own(raw, orSkip(() -> exports.createExportable(raw.context(), BYTES)));
        expect(made.bytes() >= BYTES, "createExportable gave " + made.bytes() + " bytes for " + BYTES + ".");
        Mapping first = importCopy(raw, exports, made);

        byte[] data = random(BYTES, 1);
        raw.upload(raw.pinned(data), made.memory().handle(), stream);
        raw.finish(stream);
        expectEqual(
                "An import, after a write to the original,",
                data,
                raw.read(first.memory().handle(), BYTES, stream));

        raw.release(made.memory());
        Mapping second = importCopy(raw, exports, first);
        raw.release(first.memory());
        expectEqual(
                "An import of an import, after both earlier mappings were released,",
                data,
                raw.read(second.memory().handle(), BYTES, stream));
        trial.route(trial.device().kind() + " exported memory");
    }

    private static void guards(Trial trial) {
        RawDevice raw = trial.raw();
        ExportableMemory exports = raw.ability(ExportableMemory.class);
        Mapping made = own(raw, orSkip(() -> exports.createExportable(raw.context(), BYTES)));
        expectThrows(
                "An import of twice its length",
                HotbayException.class,
                () -> own(raw, exports.importReadOnly(raw.context(), made.descriptor(), 2 * made.bytes())));
        expect(!Descriptors.resize(made.descriptor(), 0), "Any holder of the memory's descriptor can cut it short.");
        trial.route(trial.device().kind() + " exported memory");
    }

    private static void attaches(Trial trial) throws InterruptedException {
        trial.raw().ability(ExportableMemory.class);
        Device device = trial.device();
        Device other = device.in(trial.tenant("attacher"));
        byte[] data = random(BYTES, 2);
        SharedMemory memory = device.sharedMemory();
        Buffer made = trial.own(orSkip(() -> memory.create(BYTES, target -> target.write(data))));
        Buffer attached =
                trial.own(other.sharedMemory().attach(memory.handleOf(made).orElseThrow()));
        made.close();
        expectSoon("The maker's charge after it closed", 0, device.scope()::usedBytes);
        expectEqual("The attacher's charge", BYTES, other.scope().usedBytes());
        expectEqual("Shared memory", data, attached.toByteArray());
        expectThrows("A write to attached memory", IllegalArgumentException.class, () -> attached.fill((byte) 0));

        DeviceStream stream = trial.stream();
        Buffer copy = trial.filled(BYTES, 0);
        stream.copy(attached, copy);
        attached.close();
        stream.synchronize();
        expectEqual("A queued copy of attached memory that was closed meanwhile", data, copy.toByteArray());
        trial.route(device.kind() + " exported memory");
    }

    private static Mapping importCopy(RawDevice raw, ExportableMemory exports, Mapping from) {
        int copy = Descriptors.duplicate(from.descriptor());
        try {
            Mapping imported = own(raw, exports.importReadOnly(raw.context(), copy, from.bytes()));
            expect(imported.descriptor() != copy, "An import must have a descriptor of its own, to be shared on.");
            return imported;
        } finally {
            Descriptors.close(copy);
        }
    }

    private static Mapping own(RawDevice raw, Mapping mapping) {
        raw.own(mapping.memory());
        return mapping;
    }

    private static <T> T orSkip(Supplier<T> create) {
        try {
            return create.get();
        } catch (UnavailableException e) {
            throw new Trial.Skipped(String.valueOf(e.getMessage()));
        }
    }
}
