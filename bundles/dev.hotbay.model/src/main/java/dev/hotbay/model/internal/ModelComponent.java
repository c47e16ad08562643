package dev.hotbay.model.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.core.MetricSource;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelOptions;
import dev.hotbay.model.ModelStats;
import dev.hotbay.model.Models;
import dev.hotbay.model.internal.deploy.Deployments;
import dev.hotbay.model.internal.deploy.ModelInstaller;
import dev.hotbay.model.internal.serving.ModelRuntime;
import dev.hotbay.model.internal.snapshot.SnapshotFolders;
import dev.hotbay.model.spi.Engine;
import dev.hotbay.shared.leaving.LeavingBundles;
import dev.hotbay.shared.settings.Settings;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.osgi.annotation.bundle.Capability;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceFactory;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.Designate;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;

/** Turns {@link Engine} services into the {@link Models} service, and deployed files into {@link Model} services. */
@Component(immediate = true, configurationPid = "hotbay.model")
@Designate(ocd = ModelComponent.Config.class)
@Capability(namespace = "osgi.service", attribute = "objectClass:List<String>=dev.hotbay.model.Model")
public final class ModelComponent implements Models, StatusSource {
    private static final String DEPLOY_SCOPE = "models";
    private static final String LISTENER = "org.apache.felix.fileinstall.ArtifactListener";
    private static final String INSTALLER = "org.apache.felix.fileinstall.ArtifactInstaller";

    @ObjectClassDefinition(name = "Hotbay models")
    @interface Config {
        @AttributeDefinition(
                description = "A folder on a disk for the snapshots of open models; if empty, the bundle's data folder,"
                        + " or /var/tmp where that is in memory or full")
        String snapshot__folder() default "";

        @AttributeDefinition(description = "The quota of the scope of deployed models; if empty, it has none")
        String deploy__quota() default "";
    }

    private final BundleContext context;
    private final Devices devices;
    private final Scopes scopes;
    private final ModelRuntime runtime;
    private final Deployments deployments;
    private final List<ServiceRegistration<?>> services;
    private volatile long deployQuota = Long.MAX_VALUE;

    @Activate
    public ModelComponent(
            BundleContext context,
            @Reference Devices devices,
            @Reference Scopes scopes,
            Map<String, Object> properties) {
        this.context = context;
        this.devices = devices;
        this.scopes = scopes;
        runtime = new ModelRuntime(devices, scopes, defaultFolders());
        deployments = new Deployments(runtime, this::deployDevice, this::publish);
        configure(properties);
        services = List.of(
                context.registerService(MetricSource.class, runtime, null),
                context.registerService(new String[] {INSTALLER, LISTENER}, new InstallerFactory(deployments), null));
    }

    @Modified
    void configure(Map<String, Object> properties) {
        Settings.apply(Config.class, properties, settings -> {
            long quota = settings.text("deploy_quota").isEmpty() ? Long.MAX_VALUE : settings.bytes("deploy_quota");
            runtime.setFolders(settings.path("snapshot_folder")
                    .map(folder -> new SnapshotFolders(List.of(folder)))
                    .orElseGet(this::defaultFolders));
            if (quota != deployQuota) {
                deployQuota = quota;
                scopes.named(DEPLOY_SCOPE).setQuota(quota);
            }
        });
    }

    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addEngine(Engine engine, ServiceReference<Engine> reference) {
        Bundle bundle = reference.getBundle();
        if (bundle != null) {
            runtime.addEngine(engine, bundle.getVersion());
        }
    }

    /** Its library setting may have changed. */
    void updatedEngine(Engine engine) {
        runtime.rescan();
    }

    void removeEngine(Engine engine) {
        runtime.removeEngine(engine);
    }

    @Override
    public Model open(Path file, Device device, ModelOptions options) {
        return runtime.open(file, device, options);
    }

    @Override
    public List<ModelStats> list() {
        return runtime.list();
    }

    @Override
    public boolean hasRefused(Object provider) {
        return runtime.hasRefused(provider);
    }

    @Override
    public List<Status> status() {
        return Stream.concat(runtime.status().stream(), deployments.status().stream())
                .toList();
    }

    @Override
    public void rescan() {
        runtime.rescan();
    }

    @Deactivate
    void deactivate() {
        services.forEach(ServiceRegistration::unregister);
        deployments.close();
        runtime.close();
        LeavingBundles.keepUsable(ModelComponent.class);
    }

    private SnapshotFolders defaultFolders() {
        File data = context.getDataFile("");
        Path temporary = data == null ? Path.of(System.getProperty("java.io.tmpdir")) : data.toPath();
        return new SnapshotFolders(List.of(temporary, Path.of("/var/tmp")));
    }

    private Device deployDevice() {
        Scope scope = scopes.named(DEPLOY_SCOPE);
        if (deployQuota != Long.MAX_VALUE && scope.quota().isEmpty()) { // It was closed, and is new.
            scope.setQuota(deployQuota);
        }
        return devices.preferred().in(scope);
    }

    private Lease publish(Model model) {
        ServiceRegistration<Model> service = context.registerService(
                Model.class,
                model,
                FrameworkUtil.asDictionary(Map.of(
                        Model.NAME, model.name(), Device.ID, model.device().id())));
        return Lease.of(service::unregister);
    }

    /** Loads the installer's class only when File Install asks for it, which may be installed after this bundle. */
    private record InstallerFactory(Deployments deployments) implements ServiceFactory<Object> {
        @Override
        public Object getService(Bundle user, ServiceRegistration<Object> registration) {
            return ModelInstaller.of(deployments);
        }

        @Override
        public void ungetService(Bundle user, ServiceRegistration<Object> registration, Object service) {
            // The models stay: File Install reports their files again when it returns.
        }
    }
}
