package dev.hotbay.internal.cli;

import java.util.concurrent.CompletableFuture;

/**
 * Adds the Vector API to the running JVM, as the JDK does for an agent's modules. With {@code --add-modules} every run
 * would begin with a warning on standard error, and the start-up cache could not hold linked classes.
 */
final class VectorModule {
    private static final String NAME = "jdk.incubator.vector";
    private static volatile CompletableFuture<Void> adding = CompletableFuture.allOf();

    private VectorModule() {}

    /** Does it on another thread, while the command line is being parsed. */
    static void beginAdding() {
        adding = CompletableFuture.runAsync(
                VectorModule::add, Thread.ofPlatform().daemon()::start);
    }

    static void await() {
        adding.join();
    }

    private static void add() {
        try {
            Class.forName("jdk.internal.module.Modules")
                    .getMethod("loadModule", String.class)
                    .invoke(null, NAME);
        } catch (ReflectiveOperationException _) {
            // This runtime lacks the module, or keeps it closed. Collectives then take their scalar path, and say so.
        }
    }
}
