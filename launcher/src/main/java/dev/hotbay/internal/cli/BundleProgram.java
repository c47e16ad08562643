package dev.hotbay.internal.cli;

import dev.hotbay.internal.container.BundleFile;
import dev.hotbay.internal.container.Container;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceReference;
import org.osgi.service.component.runtime.ServiceComponentRuntime;
import org.osgi.service.component.runtime.dto.ComponentConfigurationDTO;
import org.osgi.service.component.runtime.dto.ComponentDescriptionDTO;
import org.osgi.service.component.runtime.dto.UnsatisfiedReferenceDTO;

/**
 * Runs a bundle as a program, by the conventions of bnd's launcher: the arguments are the property
 * {@code launcher.arguments} of a service, and the main method is a {@link Callable} or {@link Runnable} service with
 * the property {@code main.thread=true}.
 */
final class BundleProgram {
    private static final String MAIN = "main.thread";

    private BundleProgram() {}

    static int run(Container container, BundleFile file, List<String> arguments) throws Exception {
        container
                .context()
                .registerService(
                        Object.class,
                        new Object(),
                        FrameworkUtil.asDictionary(Map.of("launcher.arguments", arguments.toArray(String[]::new))));
        Bundle bundle = start(container, file);
        Object main = mainService(container, bundle);
        if (main instanceof Callable<?> callable) {
            return callable.call() instanceof Integer status ? status : Main.DONE;
        }
        if (main instanceof Runnable runnable) {
            runnable.run();
            return Main.DONE;
        }
        checkComponents(container, bundle);
        Terminal.error(file.symbolicName() + " has no main service, so it runs until it is stopped.");
        container.awaitStop();
        return Main.DONE;
    }

    private static Bundle start(Container container, BundleFile file) throws BundleException {
        try {
            Bundle bundle = file.install(container.context());
            bundle.start();
            return bundle;
        } catch (BundleException e) {
            if (e.getType() == BundleException.ACTIVATOR_ERROR) {
                throw new IllegalStateException(file.symbolicName() + " failed to start: " + e.getCause(), e);
            }
            throw new BadInputException(e);
        }
    }

    private static @Nullable Object mainService(Container container, Bundle bundle) {
        ServiceReference<?>[] services = bundle.getRegisteredServices();
        for (ServiceReference<?> service : services == null ? new ServiceReference<?>[0] : services) {
            if ("true".equals(String.valueOf(service.getProperty(MAIN)))) {
                return container.context().getService(service);
            }
        }
        return null;
    }

    /** A component that failed, or a main one that waits for a service, would otherwise look like a hang. */
    private static void checkComponents(Container container, Bundle bundle) {
        ServiceComponentRuntime runtime = container.service(ServiceComponentRuntime.class);
        for (ComponentDescriptionDTO component : runtime.getComponentDescriptionDTOs(bundle)) {
            for (ComponentConfigurationDTO state : runtime.getComponentConfigurationDTOs(component)) {
                if (state.failure != null) {
                    throw new IllegalStateException(component.name + " failed to activate: "
                            + state.failure
                                    .lines()
                                    .filter(line -> !line.startsWith("\t"))
                                    .toList()
                                    .getLast());
                }
                if (component.properties.containsKey(MAIN) && state.unsatisfiedReferences.length > 0) {
                    throw new IllegalStateException(component.name + " cannot run, as there is no service "
                            + wanted(component, state.unsatisfiedReferences[0])
                            + ". 'hotbay devices' shows what is available.");
                }
            }
        }
    }

    private static String wanted(ComponentDescriptionDTO component, UnsatisfiedReferenceDTO missing) {
        String type = Arrays.stream(component.references)
                .filter(reference -> reference.name.equals(missing.name))
                .findAny()
                .orElseThrow()
                .interfaceName;
        return missing.target == null ? type : type + " that matches " + missing.target;
    }
}
