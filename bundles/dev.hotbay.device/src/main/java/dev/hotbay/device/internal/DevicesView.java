package dev.hotbay.device.internal;

import dev.hotbay.core.Status;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Holding;
import dev.hotbay.device.internal.driver.DriverLink;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.memory.Imports;
import dev.hotbay.device.internal.scope.OwnerScope;
import dev.hotbay.device.internal.scope.Resource;
import dev.hotbay.device.internal.scope.ResourceRecord;
import dev.hotbay.device.internal.stream.Work;
import dev.hotbay.device.internal.stream.WorkQueue;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.shared.text.Text;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** The devices as one scope sees them. */
record DevicesView(DeviceRuntime runtime, OwnerScope scope) implements Devices {
    @Override
    public List<Device> list() {
        return runtime.drivers().devices().stream().map(this::view).toList();
    }

    @Override
    public Device get(String id) {
        for (DeviceCore device : runtime.drivers().devices()) {
            if (device.context().id().equals(id)) {
                return view(device);
            }
        }
        String reasons = runtime.status().status().stream()
                .filter(status -> !status.available() && id.startsWith(status.kind()))
                .map(status -> " " + status.detail())
                .collect(Collectors.joining());
        throw new UnavailableException(
                "There is no device " + Text.printable(id) + "." + reasons + " The devices are " + list() + ".");
    }

    @Override
    public Optional<Device> find(DlDevice wanted) {
        DlDevice memory = Imports.asDeviceMemory(wanted);
        DeviceCore fallback = null;
        for (DeviceCore device : runtime.drivers().devices()) {
            DeviceInfo info = device.context().info();
            if (info.memory().equals(memory)
                    || (wanted.type() != DlDevice.CPU && info.pinnedMemory().type() == wanted.type())) {
                return Optional.of(view(device));
            }
            fallback = fallback == null && device.context().isHost() && wanted.isHost() ? device : fallback;
        }
        return Optional.ofNullable(fallback).map(this::view);
    }

    @Override
    public Optional<Device> locate(long address) {
        return runtime.drivers().devices().stream()
                .filter(device -> device.context().ownsAddress(address))
                .findFirst()
                .map(this::view);
    }

    @Override
    public Device preferred(int localRank) {
        if (localRank < 0) {
            throw new IllegalArgumentException("There is no rank " + localRank + "; ranks count from 0.");
        }
        String chosen = runtime.settings().preferred();
        if (!chosen.isEmpty()) {
            return get(chosen);
        }
        List<DeviceCore> devices = runtime.drivers().devices();
        if (devices.isEmpty()) {
            throw new UnavailableException("There is no device. Install a driver, such as dev.hotbay.driver.host. "
                    + runtime.status().status().stream().map(Status::detail).collect(Collectors.joining(" ")));
        }
        DriverLink first = devices.getFirst().context().link();
        if (!first.traits().defaultCandidate()) {
            throw new UnavailableException("There is no default device. Set device.preferred to one of " + list()
                    + ", or install dev.hotbay.driver.host.");
        }
        List<DeviceCore> alike = devices.stream()
                .filter(device -> device.context().link() == first)
                .toList();
        return view(alike.get(localRank % alike.size()));
    }

    @Override
    public List<Holding> holdings() {
        Map<Holding, Holding> sums = new TreeMap<>(Comparator.comparing(Holding::device)
                .thenComparing(Holding::state)
                .thenComparing(Holding::scope)
                .thenComparing(Holding::what));
        Consumer<Holding> add = one -> sums.merge(one, one, DevicesView::sum);
        for (DeviceCore device : runtime.drivers().working()) {
            device.retireFinishedWork();
            for (WorkQueue queue : device.queues().busy()) {
                for (Work work : queue.pending()) {
                    add.accept(holding(
                            device.context(),
                            queue.scope(),
                            "queued work",
                            work.holds().bytes()));
                }
            }
        }
        for (ResourceRecord record : runtime.scopes().records()) {
            Resource resource = record.resource();
            VendorContext device = resource.device();
            if (device != null) {
                add.accept(holding(device, record.scope().name(), resource.what(), resource.bytes()));
            }
        }
        return List.copyOf(sums.values());
    }

    private Device view(DeviceCore device) {
        return new DeviceView(device, scope);
    }

    private static Holding holding(VendorContext device, String scope, String what, long bytes) {
        return new Holding(device.id(), device.state(), scope, what, 1, bytes);
    }

    private static Holding sum(Holding one, Holding other) {
        return new Holding(
                one.device(),
                one.state(),
                one.scope(),
                one.what(),
                one.count() + other.count(),
                one.bytes() + other.bytes());
    }
}
