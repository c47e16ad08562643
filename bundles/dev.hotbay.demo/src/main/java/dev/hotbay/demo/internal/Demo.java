package dev.hotbay.demo.internal;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.model.Models;
import dev.hotbay.python.Python;
import dev.hotbay.shared.text.Sizes;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.FieldOption;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferencePolicy;

/** One rank of the demo: from a framework with no driver, through a model's life, to nothing left allocated. */
@Component(service = Callable.class, property = "main.thread=true")
public final class Demo implements Callable<Integer> {
    private static final long LARGEST_SHOWN_BYTES = 16 << 20;

    /** Declarative Services adds and removes devices here as their drivers come and go. */
    @Reference(policy = ReferencePolicy.DYNAMIC, fieldOption = FieldOption.UPDATE)
    private final List<Device> bound = new CopyOnWriteArrayList<>();

    private final BundleContext context;
    private final Plan plan;
    private final Devices devices;
    private final Checkpoints checkpoints;
    private final Collectives collectives;
    private final Models models;
    private final Python python;
    private final Report report;

    @Activate
    public Demo(
            BundleContext context,
            @Reference(service = Object.class, target = "(launcher.arguments=*)") Map<String, Object> launcher,
            @Reference Devices devices,
            @Reference Checkpoints checkpoints,
            @Reference Collectives collectives,
            @Reference Models models,
            @Reference Python python) {
        this.context = context;
        this.plan = Plan.of((String[]) Objects.requireNonNull(launcher.get("launcher.arguments")));
        this.devices = devices;
        this.checkpoints = checkpoints;
        this.collectives = collectives;
        this.models = models;
        this.python = python;
        this.report = new Report(collectives.rank());
    }

    @Override
    public Integer call() throws IOException, BundleException {
        Report.check(collectives.size() == 2, "there are two ranks");
        Report.check(bound.isEmpty() && devices.list().isEmpty(), "no device exists without a driver");
        report.step("Started %d ranks, each a Felix with no driver: no device exists.", collectives.size());

        long start = System.nanoTime();
        DriverBundle driver = DriverBundle.install(context, plan.driver());
        Device device = boundDevice(plan.device());
        report.step(
                "Installed %s in %.0f ms, and the demo bound to %s%s by itself.",
                driver.bundle().getSymbolicName(), Report.millisSince(start), device.id(), plan.label());

        ManagedTensor export;
        byte[] contents;
        try (Communicator world = collectives.world(device);
                Weights weights = load(world);
                Tensor shown = pick(weights, device)) {
            Summation.run(weights.tensors(), world, report);
            driver = Upgrade.run(driver, shown, report);
            world.barrier();
            contents = shown.toByteArray();
            export = export(shown);
        }
        outlive(export, contents, driver, device);

        if (collectives.rank() == 0) {
            DriverBundle.install(context, plan.hostDriver());
            Device host = boundDevice("host:0");
            swapModel(host);
            showToNumPy(host);
        }
        return 0;
    }

    private Device boundDevice(String wanted) {
        boolean named = wanted.contains(":");
        try {
            // This says why, if the driver found no such device.
            devices.get(named ? wanted : wanted + ":0");
        } catch (UnavailableException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
        Report.checkSoon(() -> bound.size() == devices.list().size(), "the demo binds to the new devices");
        List<Device> candidates = bound.stream()
                .filter(device -> !named || device.id().equals(wanted))
                .sorted(Comparator.comparingInt(Device::ordinal))
                .toList();
        return candidates.get(collectives.localRank() % candidates.size());
    }

    private Weights load(Communicator world) {
        Path file = plan.checkpoint()
                .orElseGet(() ->
                        Sample.share(context.getDataFile("sample.safetensors").toPath(), checkpoints, world));
        AtomicLong share = new AtomicLong();
        long start = System.nanoTime();
        Weights weights = checkpoints.loadShared(file, world, (done, _) -> share.set(done));
        report.step(
                "Loaded %s (%d tensors, %s) in %.1f ms. Rank 0 read %s, and got the rest from rank 1.",
                file.getFileName(),
                weights.contents().size(),
                Sizes.format(weights.byteSize()),
                Report.millisSince(start),
                Sizes.format(share.get()));
        return weights;
    }

    /** The tensor that the later steps follow: the largest that is quick to compare, or the start of a larger one. */
    private static Tensor pick(Weights weights, Device device) {
        Tensor largest = weights.tensors().values().stream()
                .filter(tensor -> tensor.byteSize() > 0)
                .max(Comparator.comparingLong(Tensor::byteSize))
                .orElseThrow(() -> new IllegalArgumentException("The checkpoint holds no data to work on."));
        if (largest.byteSize() <= LARGEST_SHOWN_BYTES) {
            return largest.retain(device.scope());
        }
        try (Buffer bytes = largest.asBuffer()) {
            return bytes.tensor(DataType.UINT8, LARGEST_SHOWN_BYTES);
        }
    }

    /** Without a driver only host memory can be read, so an accelerator's tensor is exported from a pinned copy. */
    private static ManagedTensor export(Tensor tensor) {
        if (tensor.device().isHost()) {
            return tensor.toDlpack(Abi.VERSIONED);
        }
        try (Buffer pinned = tensor.device().allocatePinned(tensor.byteSize());
                Tensor copy = pinned.tensor(tensor.dataType(), tensor.shape())) {
            tensor.copyTo(copy);
            return copy.toDlpack(Abi.VERSIONED);
        }
    }

    private void outlive(ManagedTensor export, byte[] contents, DriverBundle driver, Device device)
            throws BundleException {
        try (export) {
            driver.uninstall();
            Report.checkSoon(() -> bound.isEmpty() && devices.list().isEmpty(), "the device leaves with its driver");
            Report.check(device.outstandingBytes() >= contents.length, "the export holds its memory");
            MemorySegment exported =
                    MemorySegment.ofAddress(export.descriptor().address()).reinterpret(contents.length);
            Report.check(Arrays.equals(contents, exported.toArray(JAVA_BYTE)), "the export outlives the driver");
        }
        Report.checkSoon(
                () -> device.outstandingBytes() == 0
                        && devices.holdings().isEmpty()
                        && ManagedTensor.liveExports() == 0,
                "nothing is left allocated");
        report.step(
                "Exported %s by DLPack, uninstalled the driver, read %s through the export and released it: %d bytes are left allocated.",
                device.isHost() ? "a tensor" : "a pinned copy of a tensor",
                Sizes.format(contents.length),
                device.outstandingBytes());
    }

    private void swapModel(Device host) {
        try {
            ModelSwap.run(models, host, context.getDataFile("sample.onnx").toPath(), report);
        } catch (UnavailableException e) {
            report.step("Ran no model. %s", String.valueOf(e.getMessage()));
        }
    }

    private void showToNumPy(Device host) {
        if (!python.canImport("numpy")) {
            report.step("Found no NumPy to hand a tensor to. HOTBAY_PYTHON can name a Python that has it.");
            return;
        }
        python.define("demo", """
                import numpy

                def square(tensor):
                    array = numpy.from_dlpack(tensor)
                    array *= array
                    return array.ctypes.data
                """);
        try (Tensor tensor = host.allocate(DataType.FLOAT32, 3)) {
            tensor.write(new float[] {1, 2, 3});
            long seenAt = python.call(Long.class, host, "demo.square", tensor);
            float[] squares = tensor.toFloatArray();
            Report.check(seenAt == tensor.address(), "NumPy sees the tensor at its own address");
            Report.check(Arrays.equals(squares, new float[] {1, 4, 9}), "Java sees what NumPy wrote");
            report.step(
                    "Handed NumPy a tensor, which it squared in place to %s with no copy.", Arrays.toString(squares));
        }
    }
}
