package dev.hotbay.shared.wiring;

import dev.hotbay.shared.text.Text;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.wiring.BundleCapability;
import org.osgi.framework.wiring.BundleRevision;
import org.osgi.framework.wiring.FrameworkWiring;
import org.osgi.resource.Namespace;
import org.osgi.resource.Requirement;
import org.osgi.resource.Resource;

/** Says what a bundle needs and nothing installed offers, with a remedy. It only looks, and resolves nothing. */
public final class Unresolved {
    private static final String PACKAGE = BundleRevision.PACKAGE_NAMESPACE;
    private static final int MOST_SHOWN = 3;
    private static final int LONGEST_NAME = 200;
    private static final Pattern FLOOR = Pattern.compile("(?<!!)\\((?:bundle-)?version>?=([^)]+)\\)");
    private static final Pattern CEILING = Pattern.compile("!\\((?:bundle-)?version>=([^)]+)\\)");

    private final FrameworkWiring wiring;
    private final Set<Bundle> visited = new HashSet<>();

    private Unresolved(BundleContext context) {
        wiring = context.getBundle(Constants.SYSTEM_BUNDLE_LOCATION).adapt(FrameworkWiring.class);
    }

    /**
     * Whole sentences that name the bundle, what it lacks and a remedy; or nothing, if it lacks nothing.
     *
     * @param context that of any running bundle
     */
    public static Optional<String> explain(BundleContext context, Bundle bundle) {
        return new Unresolved(context).explain(bundle);
    }

    /** Explains a failure to start, which may also be a clash of versions or an activator that threw. */
    public static String explain(BundleContext context, Bundle bundle, BundleException failure) {
        return explain(context, bundle).orElseGet(() -> {
            if (failure.getType() == BundleException.RESOLVE_ERROR) {
                return ("%s does not resolve: all that it needs is there, but in versions that do not fit together."
                                + " Keep one version of each library. The framework says: %s")
                        .formatted(name(bundle), Text.printable(String.valueOf(failure.getMessage()), 600));
            }
            Throwable cause = Objects.requireNonNullElse(failure.getCause(), failure);
            return "%s failed to start (%s). Mend that, and install it again."
                    .formatted(name(bundle), Text.printable(cause.toString(), 600));
        });
    }

    /** A bundle as messages name it: its symbolic name and version. */
    public static String name(Bundle bundle) {
        return Text.printable(Objects.toString(bundle.getSymbolicName(), bundle.getLocation()), LONGEST_NAME) + " "
                + bundle.getVersion();
    }

    private Optional<String> explain(Bundle bundle) {
        BundleRevision revision = bundle.adapt(BundleRevision.class);
        if (revision == null || bundle.getState() != Bundle.INSTALLED || !visited.add(bundle)) {
            return Optional.empty();
        }
        List<Lack> lacks = new ArrayList<>();
        for (Requirement requirement : revision.getDeclaredRequirements(null)) {
            if (isMandatory(requirement)) {
                lack(requirement).ifPresent(lacks::add);
            }
        }
        if (lacks.isEmpty()) {
            return Optional.empty();
        }
        List<Lack> shown = lacks.subList(0, Math.min(lacks.size(), MOST_SHOWN));
        String more = lacks.size() > MOST_SHOWN ? "; and " + (lacks.size() - MOST_SHOWN) + " more" : "";
        return Optional.of("%s does not resolve: it needs %s%s. %s"
                .formatted(
                        name(bundle),
                        shown.stream().map(Lack::what).collect(Collectors.joining("; and ")),
                        more,
                        shown.stream().map(Lack::remedy).distinct().collect(Collectors.joining(" "))));
    }

    private Optional<Lack> lack(Requirement requirement) {
        Collection<BundleCapability> providers = wiring.findProviders(requirement);
        if (providers.isEmpty()) {
            return Optional.of(absent(requirement));
        }
        Lack first = null;
        for (BundleCapability provider : providers) {
            Bundle bundle = provider.getRevision().getBundle();
            Optional<String> why = explain(bundle);
            if (why.isEmpty()) {
                return Optional.empty();
            }
            first = first != null ? first : new Lack(name(bundle), why.get());
        }
        return Optional.ofNullable(first);
    }

    private Lack absent(Requirement requirement) {
        String namespace = requirement.getNamespace();
        String filter = requirement.getDirectives().getOrDefault(Namespace.REQUIREMENT_FILTER_DIRECTIVE, "");
        String name = group(Pattern.compile("\\(" + Pattern.quote(namespace) + "=([^)]+)\\)"), filter);
        String wanted = Text.printable(name + range(filter), LONGEST_NAME);
        return switch (namespace) {
            case PACKAGE -> absentPackage(name, wanted);
            case BundleRevision.BUNDLE_NAMESPACE, BundleRevision.HOST_NAMESPACE ->
                new Lack("the bundle " + wanted, "Install that bundle.");
            case "osgi.ee" ->
                new Lack(
                        "Java %s, and this is Java %d"
                                .formatted(
                                        group(FLOOR, filter), Runtime.version().feature()),
                        "Use a build for this Java, or run on that one.");
            case "osgi.extender" ->
                new Lack(
                        name.equals("osgi.component")
                                ? "Declarative Services" + range(filter)
                                : "the extender " + wanted,
                        "Install a bundle that provides it.");
            default ->
                new Lack(
                        "the capability " + Text.printable((namespace + " " + filter).strip(), LONGEST_NAME),
                        "Install a bundle that provides it.");
        };
    }

    private Lack absentPackage(String name, String wanted) {
        String present = wiring.findProviders(new AnyVersionOf(name)).stream()
                .map(export -> String.valueOf(export.getAttributes().get(Constants.VERSION_ATTRIBUTE)))
                .distinct()
                .collect(Collectors.joining(" and "));
        String what = "the package " + wanted
                + (present.isEmpty() ? ", which nothing provides" : ", of which there is only " + present);
        if (name.startsWith("dev.hotbay.")) {
            return new Lack(
                    what, "Use a build of it for this release of Hotbay, or the release that it was built for.");
        }
        return new Lack(
                what,
                present.isEmpty()
                        ? "Add the library that has the package."
                        : "Add a version of the library that is in that range.");
    }

    private static boolean isMandatory(Requirement requirement) {
        Map<String, String> directives = requirement.getDirectives();
        return directives
                        .getOrDefault(Namespace.REQUIREMENT_RESOLUTION_DIRECTIVE, Namespace.RESOLUTION_MANDATORY)
                        .equals(Namespace.RESOLUTION_MANDATORY)
                && directives
                        .getOrDefault(Namespace.REQUIREMENT_EFFECTIVE_DIRECTIVE, Namespace.EFFECTIVE_RESOLVE)
                        .equals(Namespace.EFFECTIVE_RESOLVE);
    }

    private static String range(String filter) {
        String floor = group(FLOOR, filter);
        String ceiling = group(CEILING, filter);
        return floor.isEmpty() ? "" : " " + floor + " or later" + (ceiling.isEmpty() ? "" : " but below " + ceiling);
    }

    private static String group(Pattern pattern, String filter) {
        Matcher matcher = pattern.matcher(filter);
        return matcher.find() ? matcher.group(1) : "";
    }

    private record Lack(String what, String remedy) {}

    private record AnyVersionOf(String name) implements Requirement {
        @Override
        public String getNamespace() {
            return PACKAGE;
        }

        @Override
        public Map<String, String> getDirectives() {
            return Map.of(Namespace.REQUIREMENT_FILTER_DIRECTIVE, "(" + PACKAGE + "=" + name + ")");
        }

        @Override
        public Map<String, Object> getAttributes() {
            return Map.of();
        }

        @Override
        public @Nullable Resource getResource() {
            return null;
        }
    }
}
