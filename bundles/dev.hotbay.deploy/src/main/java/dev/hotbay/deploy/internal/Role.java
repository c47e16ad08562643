package dev.hotbay.deploy.internal;

import java.util.Dictionary;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.Constants;

/** What a bundle is to Hotbay, in the order of starting. Applications wait for a device, so its driver comes last. */
enum Role {
    /** What everything else is wired to or deployed by. It cannot be replaced through a folder. */
    FIXED,
    /** The foreign-function library. It can be replaced until a bundle is wired to it. */
    LIBRARY,
    /** The core or one of its services, of which one revision runs at a time. */
    SINGLE,
    /** A transport, storage provider or engine. Its revisions run side by side. */
    PROVIDER,
    /** Its revisions run side by side too. */
    DRIVER,
    /** An application, or a library of its own. */
    OTHER;

    private static final Pattern DRIVER_CAPABILITY =
            Pattern.compile("dev\\.hotbay\\.(driver\\s*;|device\\.spi\\.Driver\\b)");
    private static final Pattern PROVIDER_CAPABILITY = Pattern.compile("dev\\.hotbay\\.\\w+\\.spi\\.[A-Z]");

    @SuppressWarnings("JdkObsolete") // OSGi gives headers as a Dictionary.
    static Role of(Bundle bundle) {
        Dictionary<String, String> headers = bundle.getHeaders("");
        return of(headers::get);
    }

    static Role of(Function<String, @Nullable String> headers) {
        return switch (symbolicName(headers)) {
            case "dev.hotbay.api", "dev.hotbay.dlpack", "dev.hotbay.deploy" -> FIXED;
            case "dev.hotbay.ffm" -> LIBRARY;
            case "dev.hotbay.demo", "dev.hotbay.bench" -> OTHER;
            case String name
            when name.matches("dev\\.hotbay\\.\\w+") && headers.apply("Service-Component") != null -> SINGLE;
            default -> byCapability(Objects.toString(headers.apply(Constants.PROVIDE_CAPABILITY), ""));
        };
    }

    /** Empty for a jar that is no bundle. */
    static String symbolicName(Function<String, @Nullable String> headers) {
        return Objects.toString(headers.apply(Constants.BUNDLE_SYMBOLICNAME), "")
                .replaceFirst(";.*", "")
                .strip();
    }

    private static Role byCapability(String capabilities) {
        if (DRIVER_CAPABILITY.matcher(capabilities).find()) {
            return DRIVER;
        }
        return PROVIDER_CAPABILITY.matcher(capabilities).find() ? PROVIDER : OTHER;
    }
}
