package dev.hotbay.model.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.core.DiskFullException;
import dev.hotbay.model.spi.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.ServiceRegistration;
import org.osgi.framework.Version;

class SettingsTest extends ModelFixture {
    @Test
    void bothSettingsApplyAtOnce() {
        ModelComponent component =
                start(folder, Map.of("snapshot_folder", snapshots.toString(), "deploy_quota", "3MiB"));
        assertThat(snapshotOf(component)).startsWithRaw(snapshots);
        assertThat(rig.scopes().named("models").quota()).hasValue(3 * MIB);

        component.configure(Map.of("snapshot_folder", folder.resolve("absent").toString()));
        assertThat(rig.scopes().named("models").quota()).isEmpty();
        assertThatThrownBy(() -> snapshotOf(component))
                .isInstanceOf(DiskFullException.class)
                .hasMessageContainingAll("absent", "model.snapshot_folder");
        stop(component);
    }

    @Test
    void snapshotsAvoidADataFolderInMemory() throws IOException {
        Path memory = Path.of("/dev/shm");
        Path disk = Path.of("/var/tmp");
        assumeTrue(isInMemory(memory) && Files.isWritable(disk) && !isInMemory(disk));

        ModelComponent component = start(memory, Map.of());
        assertThat(snapshotOf(component)).startsWithRaw(disk).doesNotExist();
        stop(component);
    }

    @Test
    void theSnapshotOfAKilledProcessGoesThoughItHadThisProcessId() throws IOException {
        Path left =
                snapshots.resolve("hotbay-scratch-" + ProcessHandle.current().pid() + "-1");
        Files.setLastModifiedTime(
                Files.createFile(Files.createDirectory(left).resolve("lock")), FileTime.fromMillis(1));
        open(1);
        Path inUse = engine.lastFile;
        open(2);
        assertThat(left).doesNotExist();
        assertThat(inUse).exists();
    }

    private static boolean isInMemory(Path path) throws IOException {
        return Files.getFileStore(path).type().equals("tmpfs");
    }

    private Path snapshotOf(ModelComponent component) {
        component.open(file(1), device).close();
        return engine.lastFile;
    }

    @SuppressWarnings("unchecked")
    private ModelComponent start(Path data, Map<String, Object> settings) {
        BundleContext context = stub(
                BundleContext.class,
                (_, method, _) -> method.getName().equals("getDataFile")
                        ? data.toFile()
                        : stub(ServiceRegistration.class, (_, _, _) -> null));
        Bundle bundle = stub(Bundle.class, (_, _, _) -> new Version(1, 0, 0));
        var component = new ModelComponent(context, rig.devices(), rig.scopes(), settings);
        component.addEngine(engine, (ServiceReference<Engine>) stub(ServiceReference.class, (_, _, _) -> bundle));
        return component;
    }

    private void stop(ModelComponent component) {
        component.deactivate();
        component.removeEngine(engine);
    }
}
