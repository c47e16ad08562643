package dev.hotbay.model.internal.deploy;

import java.io.File;
import java.util.Locale;
import org.apache.felix.fileinstall.ArtifactInstaller;

/** Takes {@code .onnx} files from Felix File Install. It is loaded only where that is installed. */
public final class ModelInstaller implements ArtifactInstaller {
    private final Deployments deployments;

    private ModelInstaller(Deployments deployments) {
        this.deployments = deployments;
    }

    public static Object of(Deployments deployments) {
        return new ModelInstaller(deployments);
    }

    @Override
    public boolean canHandle(File file) {
        String name = file.getName().toLowerCase(Locale.ROOT);
        return name.endsWith(".onnx") && !name.startsWith(".");
    }

    @Override
    public void install(File file) {
        deployments.add(file.toPath());
    }

    @Override
    public void update(File file) {
        deployments.add(file.toPath());
    }

    @Override
    public void uninstall(File file) {
        deployments.remove(file.toPath());
    }
}
