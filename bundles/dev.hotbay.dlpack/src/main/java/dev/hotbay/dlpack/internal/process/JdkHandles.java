package dev.hotbay.dlpack.internal.process;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Builds code from the JDK's own methods. Unlike a lambda, it can be kept for ever without keeping a bundle. */
public final class JdkHandles {
    private JdkHandles() {}

    /** Finds an instance method. */
    public static MethodHandle method(Class<?> owner, String name, Class<?> result, Class<?>... parameters) {
        try {
            return MethodHandles.publicLookup().findVirtual(owner, name, MethodType.methodType(result, parameters));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    /** Finds a static method. */
    public static MethodHandle function(Class<?> owner, String name, Class<?> result, Class<?>... parameters) {
        try {
            return MethodHandles.publicLookup().findStatic(owner, name, MethodType.methodType(result, parameters));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    /** Implements one of the JDK's functional interfaces. */
    public static <T> T proxy(Class<T> type, MethodHandle body) {
        return MethodHandleProxies.asInterfaceInstance(type, body);
    }

    /** Prints what the handle throws and returns zero, since an exception that leaves an upcall ends the JVM. */
    public static MethodHandle reportingFailures(MethodHandle body) {
        MethodHandle print = MethodHandles.filterReturnValue(
                method(Throwable.class, "printStackTrace", void.class),
                MethodHandles.zero(body.type().returnType()));
        return MethodHandles.catchException(body, Throwable.class, print);
    }
}
