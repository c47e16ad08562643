package dev.hotbay.deploy.internal;

import dev.hotbay.core.StatusSource;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.startlevel.FrameworkStartLevel;
import org.osgi.framework.wiring.FrameworkWiring;
import org.osgi.service.component.runtime.ServiceComponentRuntime;
import org.osgi.service.component.runtime.dto.ComponentConfigurationDTO;
import org.osgi.util.tracker.ServiceTracker;

/** Questions about the framework and what is installed in it. */
record Bundles(BundleContext context) {
    Stream<Bundle> all() {
        return Stream.of(context.getBundles());
    }

    List<Bundle> named(String symbolicName) {
        return all().filter(bundle -> symbolicName.equals(bundle.getSymbolicName()))
                .toList();
    }

    boolean isActive(String symbolicName) {
        return named(symbolicName).stream().anyMatch(bundle -> bundle.getState() == Bundle.ACTIVE);
    }

    boolean resolve(Bundle bundle) {
        return framework().adapt(FrameworkWiring.class).resolveBundles(List.of(bundle));
    }

    int startLevel() {
        return framework().adapt(FrameworkStartLevel.class).getStartLevel();
    }

    boolean isStopping() {
        return framework().getState() == Bundle.STOPPING;
    }

    /** Whether the core or one of its services has refused what a bundle provides. It may load vendors' libraries. */
    boolean isRefused(Bundle bundle) {
        Role role = Role.of(bundle);
        ServiceReference<?>[] services =
                role == Role.DRIVER || role == Role.PROVIDER ? bundle.getRegisteredServices() : null;
        return services != null && Stream.of(services).anyMatch(this::isRefused);
    }

    private boolean isRefused(ServiceReference<?> service) {
        Object provider = context.getService(service);
        if (provider == null) {
            return false;
        }
        try {
            return ask(StatusSource.class, source -> {
                        var _ = source.status(); // It tries the providers that nobody has needed yet.
                        return Stream.of(source.hasRefused(provider));
                    })
                    .contains(true);
        } finally {
            context.ungetService(service);
        }
    }

    /** What one of a bundle's components threw. The framework counts such a bundle as active. */
    Optional<String> componentFailure(Bundle bundle) {
        return ask(
                        ServiceComponentRuntime.class,
                        runtime -> runtime.getComponentDescriptionDTOs(bundle).stream()
                                .flatMap(component -> runtime.getComponentConfigurationDTOs(component).stream())
                                .filter(component -> component.state == ComponentConfigurationDTO.FAILED_ACTIVATION)
                                .map(component -> rootCause(String.valueOf(component.failure))))
                .stream()
                .findFirst();
    }

    private static String rootCause(String stackTrace) {
        String cause = stackTrace.substring(stackTrace.lastIndexOf("\nCaused by: ") + 1);
        return cause.lines().findFirst().orElse("").replaceFirst("^Caused by: ", "");
    }

    private <S, T> List<T> ask(Class<S> type, Function<S, Stream<T>> question) {
        var services = new ServiceTracker<S, S>(context, type, null);
        services.open();
        try {
            return services.getTracked().values().stream().flatMap(question).toList();
        } finally {
            services.close();
        }
    }

    private Bundle framework() {
        return context.getBundle(Constants.SYSTEM_BUNDLE_LOCATION);
    }
}
