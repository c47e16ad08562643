package dev.hotbay.deploy.internal;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.felix.fileinstall.ArtifactInstaller;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.framework.FrameworkUtil;

/**
 * Takes Hotbay's bundles and stack files from File Install, and leaves it all other files. File Install starts the
 * applications that it finds only after these calls have returned.
 */
final class FileInstallListener implements ArtifactInstaller {
    /** Above Karaf's deployer of archives, which would stop the old stack before it starts the new. */
    private static final int RANKING = 1000;

    /** Where File Install, in serve and in Karaf, zips a folder before it asks about it. Those stay its own. */
    private static final Set<String> SCRATCH_FOLDERS = Set.of("fileinstall-scratch", "generated-bundles");

    private final Deployer deployer;
    private final Set<File> deployed = ConcurrentHashMap.newKeySet();

    private FileInstallListener(Deployer deployer) {
        this.deployer = deployer;
    }

    static void register(BundleContext context, Deployer deployer) {
        context.registerService(
                ArtifactInstaller.class,
                new FileInstallListener(deployer),
                FrameworkUtil.asDictionary(Map.of(Constants.SERVICE_RANKING, RANKING)));
    }

    @Override
    public boolean canHandle(File file) {
        try {
            return deployer.wants(file.toPath())
                    && !SCRATCH_FOLDERS.contains(String.valueOf(folderOf(file).getFileName()));
        } catch (IOException _) {
            return deployed.contains(file); // It is being overwritten.
        }
    }

    @Override
    public void install(File file) throws IOException {
        deployed.add(file);
        update(file);
    }

    @Override
    public void uninstall(File file) throws IOException {
        deployed.remove(file);
        update(file);
    }

    @Override
    public void update(File file) throws IOException {
        try {
            deployer.deploy(folderOf(file), true);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt(); // File Install is stopping.
        }
    }

    private static Path folderOf(File file) {
        return Objects.requireNonNull(file.toPath().toAbsolutePath().getParent());
    }
}
