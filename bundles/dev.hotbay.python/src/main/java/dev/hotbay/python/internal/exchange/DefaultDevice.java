package dev.hotbay.python.internal.exchange;

import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What {@code device=None} means: the Java caller's device, else the running script's, else the preferred one. */
public final class DefaultDevice implements Supplier<Device> {
    private static final ScopedValue<Device> CALLERS = ScopedValue.newInstance();

    private final Devices devices;
    private volatile @Nullable Device scripts;

    public DefaultDevice(Devices devices) {
        this.devices = devices;
    }

    @Override
    public Device get() {
        if (CALLERS.isBound()) {
            return CALLERS.get();
        }
        Device device = scripts;
        return device != null ? device : devices.preferred();
    }

    /** A named device, in the default device's scope, so that a caller's quota holds on every device. */
    public Device orNamed(@Nullable String id) {
        return id == null ? get() : devices.get(id).in(get().scope());
    }

    public <T> T duringCall(Device device, Supplier<T> call) {
        return ScopedValue.where(CALLERS, device).call(call::get);
    }

    /** The threads that a script starts have its device too. */
    public <T> T duringScript(Device device, Supplier<T> script) {
        scripts = device;
        try {
            return script.get();
        } finally {
            scripts = null;
        }
    }

    /** For a script that is the whole program, whose destructors run after it. */
    public void setForProgram(Device device) {
        scripts = device;
    }
}
