package dev.hotbay.storage.internal.direct;

import dev.hotbay.device.Device;
import dev.hotbay.storage.spi.DirectStorage;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The direct providers that are running. */
public final class Providers {
    private final List<Provider> running = new CopyOnWriteArrayList<>();

    public List<Provider> all() {
        return running;
    }

    public void add(DirectStorage vendor) {
        running.add(new Provider(vendor));
    }

    public void remove(DirectStorage vendor, Duration timeout) {
        for (Provider provider : List.copyOf(running)) {
            if (provider.vendor().equals(vendor) && running.remove(provider)) {
                provider.stop(timeout);
            }
        }
    }

    /** The first that serves the device. */
    public @Nullable Provider of(Device device) {
        for (Provider provider : running) {
            if (provider.vendor().deviceKind().equals(device.kind())) {
                return provider;
            }
        }
        return null;
    }
}
