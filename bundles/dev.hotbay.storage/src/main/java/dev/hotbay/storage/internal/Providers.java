package dev.hotbay.storage.internal;

import dev.hotbay.device.Device;
import dev.hotbay.storage.spi.DirectStorage;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The direct providers that are running. */
final class Providers {
    private final List<Provider> running = new CopyOnWriteArrayList<>();

    List<Provider> all() {
        return running;
    }

    void add(DirectStorage vendor) {
        running.add(new Provider(vendor));
    }

    void remove(DirectStorage vendor, Duration patience) {
        for (Provider provider : List.copyOf(running)) {
            if (provider.vendor().equals(vendor) && running.remove(provider)) {
                provider.stop(patience);
            }
        }
    }

    /** The first that serves the device. */
    @Nullable
    Provider of(Device device) {
        for (Provider provider : running) {
            if (provider.vendor().deviceKind().equals(device.kind())) {
                return provider;
            }
        }
        return null;
    }
}
