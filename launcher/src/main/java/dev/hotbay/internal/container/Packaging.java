package dev.hotbay.internal.container;

import dev.hotbay.core.Lease;
import java.util.List;
import java.util.Map;

/**
 * Explains a program whose jars are packed in a way that Hotbay cannot start from. It names no class of a library, so
 * it loads where the framework does not.
 */
public final class Packaging {
    /** The libraries that the launcher links against, each with one of its classes. */
    private static final List<Map.Entry<String, String>> LINKED = List.of(
            Map.entry("org.apache.felix.framework", "org/apache/felix/framework/Felix.class"),
            Map.entry("org.osgi.service.cm", "org/osgi/service/cm/ConfigurationAdmin.class"),
            Map.entry("slf4j-api", "org/slf4j/LoggerFactory.class"));

    private static final ClassLoader LOADER = Packaging.class.getClassLoader();
    private static final Module MODULE = Packaging.class.getModule();

    private Packaging() {}

    /**
     * Makes sure that the framework can be loaded, and that bundles can be told apart.
     *
     * @throws IllegalStateException with a remedy, if not
     */
    public static void require() {
        if (origin(Packaging.class).equals(origin(Lease.class))) {
            throw new IllegalStateException("Hotbay cannot start: its jars were merged into " + origin(Lease.class)
                    + ", which loses the manifest that makes each of them a bundle. Keep them as jars of their own: "
                    + "in a folder on the class path, in a Spring Boot jar or in a WAR.");
        }
        for (var library : LINKED) {
            if (LOADER.getResource(library.getValue()) == null) {
                throw missing(library.getKey());
            }
        }
        if (MODULE.isNamed()) {
            // The descriptor requires no library, since the program decides where each of them goes.
            MODULE.addReads(LOADER.getUnnamedModule());
            MODULE.getLayer().modules().forEach(MODULE::addReads);
        }
    }

    /** The error for a jar that Hotbay needs and does not find. */
    static IllegalStateException missing(String jar) {
        String remedy = MODULE.isNamed()
                ? "Bundles cannot run from the module path. Leave only hotbay, dev.hotbay.api and dev.hotbay.dlpack "
                        + "there, and put Hotbay's other dependencies on the class path."
                : "Hotbay needs its dependencies as jars of their own: do not exclude them, or merge them into one jar.";
        return new IllegalStateException("Hotbay cannot start: " + jar + " is not on the class path. " + remedy);
    }

    /** The jar or folder of a class. Some class loaders give no code source, but all give the class file. */
    private static String origin(Class<?> type) {
        String file = type.getName().replace('.', '/') + ".class";
        String url = String.valueOf(type.getResource("/" + file));
        return url.replace(file, "").replaceAll("^(jar:)?(file:)?|!?/$", "");
    }
}
