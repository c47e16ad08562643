package dev.hotbay.device.internal;

import dev.hotbay.core.Status;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Holding;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.shared.text.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The devices as one scope sees them. */
record DevicesView(DeviceRuntime runtime, OwnerScope scope) implements Devices {
    @Override
    public List<Device> list() {
        return runtime.drivers.devices().stream().map(this::view).toList();
    }

    @Override
    public Device get(String id) {
        for (DeviceCore device : runtime.drivers.devices()) {
            if (device.id.equals(id)) {
                return view(device);
            }
        }
        String reasons = runtime.drivers.status().stream()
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
        for (DeviceCore device : runtime.drivers.devices()) {
            if (device.info.memory().equals(memory)
                    || (wanted.type() != DlDevice.CPU
                            && device.info.pinnedMemory().type() == wanted.type())) {
                return Optional.of(view(device));
            }
            fallback = fallback == null && device.host && wanted.isHost() ? device : fallback;
        }
        return Optional.ofNullable(fallback).map(this::view);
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
        List<DeviceCore> devices = runtime.drivers.devices();
        if (devices.isEmpty()) {
            throw new UnavailableException("There is no device. Install a driver, such as dev.hotbay.driver.host. "
                    + runtime.drivers.status().stream().map(Status::detail).collect(Collectors.joining(" ")));
        }
        String kind = view(devices.getFirst()).kind();
        List<Device> alike = devices.stream()
                .<Device>map(this::view)
                .filter(device -> device.kind().equals(kind))
                .toList();
        return alike.get(localRank % alike.size());
    }

    @Override
    public List<Holding> holdings() {
        List<Holding> single = new ArrayList<>();
        Set<DeviceCore> devices = new HashSet<>(runtime.drivers.devices());
        for (OwnerScope owner : runtime.scopes.all()) {
            for (Tracked record : owner.records()) {
                if (record.device != null) {
                    single.add(holding(record.device, owner.name(), record.what, record.bytes));
                }
            }
        }
        for (Export export : runtime.exports) {
            single.add(holding(export.allocation.device, export.scope, "export", export.bytes));
        }
        devices.addAll(runtime.leaving);
        for (DeviceCore device : devices) {
            device.retireFinishedWork();
            for (WorkQueue queue : device.queues) {
                for (Work work : queue.pending()) {
                    if (!work.hasEnded()) {
                        single.add(holding(device, queue.scope, "queued work", work.holds.bytes()));
                    }
                }
            }
        }
        Map<Holding, Holding> sums = new TreeMap<>(Comparator.comparing(Holding::device)
                .thenComparing(Holding::state)
                .thenComparing(Holding::scope)
                .thenComparing(Holding::what));
        single.forEach(one -> sums.merge(one, one, DevicesView::sum));
        return List.copyOf(sums.values());
    }

    private Device view(DeviceCore device) {
        return new DeviceView(device, scope);
    }

    private static Holding holding(DeviceCore device, String scope, String what, long bytes) {
        return new Holding(device.id, device.context.state(), scope, what, 1, bytes);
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
