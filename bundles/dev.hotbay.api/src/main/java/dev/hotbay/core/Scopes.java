package dev.hotbay.core;

import java.util.List;
import org.osgi.annotation.versioning.ProviderType;

/** The service that hands out scopes. It is there with or without a driver. */
@ProviderType
public interface Scopes {
    /** {@return the scope of the bundle that got this service} */
    Scope own();

    /**
     * Finds a named scope, and opens it if it is not open.
     *
     * @param name the same name gives the same scope in every bundle
     * @return the scope
     */
    Scope named(String name);

    /** {@return every open scope, bundles' and named} */
    List<Scope> list();
}
