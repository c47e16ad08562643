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

    /**
     * Finds a named scope that is isolated, and opens it if it is not open. It never gets a block with another scope's
     * bytes in it, and none gets its bytes: its blocks are cleared when it takes them and before they are reused.
     *
     * @param name as for {@link #named}, which finds it too
     * @return the scope
     * @throws IllegalStateException if a scope of that name is open and not isolated
     * @since 1.1
     */
    Scope isolated(String name);

    /** {@return every open scope, bundles' and named} */
    List<Scope> list();
}
