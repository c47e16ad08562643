package dev.hotbay.ffm;

import java.lang.foreign.MemorySegment;
import java.util.Optional;

/** Whether the JVM lets Hotbay reach native code. */
public final class NativeAccess {
    private static final boolean ALLOWED = probe();

    private NativeAccess() {}

    /** {@return why native access is denied and which flag allows it, or nothing where it is allowed} */
    public static Optional<String> denial() {
        if (ALLOWED) {
            return Optional.empty();
        }
        Module module = NativeAccess.class.getModule();
        return Optional.of("The JVM denies native access. Start it with --enable-native-access="
                + (module.isNamed() ? module.getName() : "ALL-UNNAMED") + ".");
    }

    /**
     * Checks that native access is allowed.
     *
     * @throws IllegalCallerException with the {@link #denial}, if it is not
     */
    public static void require() {
        if (!ALLOWED) {
            throw new IllegalCallerException(denial().orElseThrow());
        }
    }

    @SuppressWarnings("restricted")
    private static boolean probe() {
        try {
            return MemorySegment.NULL.reinterpret(1).isNative();
        } catch (IllegalCallerException denied) {
            return false;
        }
    }
}
