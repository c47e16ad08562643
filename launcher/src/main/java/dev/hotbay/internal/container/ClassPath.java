package dev.hotbay.internal.container;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;

/** The bundles on a class path, sorted into those that are installed and those whose classes the program shares. */
public final class ClassPath {
    private static final String PREFIX = "dev.hotbay.";

    /**
     * Exported by the framework from the class path, so that the program and the bundles see the same types. Jackson
     * is there for the command's benchmarks and for a program's own bundles, and may be absent or of any version.
     */
    private static final Set<String> SHARED = Set.of(
            "dev.hotbay.api",
            "dev.hotbay.dlpack",
            "slf4j.api",
            "com.fasterxml.jackson.core.jackson-core",
            "org.osgi.service.cm",
            "org.osgi.service.component",
            "org.osgi.util.function",
            "org.osgi.util.promise");

    /** Installed only by the command that needs them. The binder is a library, which the program calls itself. */
    private static final Set<String> ON_REQUEST = Set.of(
            "dev.hotbay.bench", "dev.hotbay.demo", "dev.hotbay.console", "dev.hotbay.deploy", "dev.hotbay.micrometer");

    private final Map<String, BundleFile> bundles = new LinkedHashMap<>();

    private ClassPath(ClassLoader loader) {
        try {
            for (var manifests = loader.getResources(JarFile.MANIFEST_NAME); manifests.hasMoreElements(); ) {
                BundleFile.describedBy(manifests.nextElement())
                        .ifPresent(bundle -> bundles.putIfAbsent(bundle.symbolicName(), bundle));
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot list the class path", e);
        }
    }

    /** The class path that Hotbay itself was loaded from. */
    static ClassPath own() {
        return new ClassPath(ClassPath.class.getClassLoader());
    }

    /** Adds to a bundle's failure to resolve that a library is not within its reach just by being on the class path. */
    public static IllegalStateException withRemedy(IllegalStateException failure) {
        if (!(failure.getCause() instanceof BundleException cause)
                || cause.getType() != BundleException.RESOLVE_ERROR) {
            return failure;
        }
        return new IllegalStateException(
                failure.getMessage() + " Of the class path, bundles see only Hotbay, SLF4J, jackson-core and the OSGi "
                        + "APIs: embed any other library in the bundle, or take the bundle off the class path.",
                cause);
    }

    public boolean has(String symbolicName) {
        return bundles.containsKey(symbolicName);
    }

    /**
     * The bundle of this symbolic name.
     *
     * @throws IllegalStateException if it is absent
     */
    public BundleFile bundle(String symbolicName) {
        BundleFile bundle = bundles.get(symbolicName);
        if (bundle == null) {
            throw Packaging.missing(symbolicName);
        }
        return bundle;
    }

    /** Hotbay's own bundles, and any other with components that import its API. */
    List<BundleFile> product() {
        List<BundleFile> product = new ArrayList<>();
        bundles.forEach((name, bundle) -> {
            boolean extension = !bundle.header("Service-Component").isEmpty()
                    && bundle.header(Constants.IMPORT_PACKAGE).contains(PREFIX);
            if ((name.startsWith(PREFIX) || extension) && !SHARED.contains(name) && !ON_REQUEST.contains(name)) {
                product.add(bundle);
            }
        });
        return product;
    }

    /** One manifest header of all the shared jars, as one list of clauses. */
    String shared(String header) {
        return bundles.entrySet().stream()
                .filter(bundle -> SHARED.contains(bundle.getKey()))
                .map(bundle -> bundle.getValue().header(header))
                .filter(clauses -> !clauses.isEmpty())
                .collect(Collectors.joining(","));
    }
}
