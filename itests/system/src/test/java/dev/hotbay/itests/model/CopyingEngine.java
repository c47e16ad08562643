package dev.hotbay.itests.model;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.model.TensorSpec;
import dev.hotbay.model.spi.Block;
import dev.hotbay.model.spi.Engine;
import dev.hotbay.model.spi.Operand;
import dev.hotbay.model.spi.Run;
import dev.hotbay.model.spi.Runner;
import dev.hotbay.model.spi.Session;
import dev.hotbay.model.spi.SessionSpec;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** An engine on device memory. Its output y is a copy of x, and its output same is x itself. */
final class CopyingEngine implements Engine {
    volatile long stream;
    volatile long input;
    volatile long output;

    @Override
    public String kind() {
        return "copy";
    }

    @Override
    public void start() {}

    @Override
    public List<String> details() {
        return List.of();
    }

    @Override
    public boolean bindsDirectly(Device device) {
        return true;
    }

    @Override
    public List<Path> externalFiles(Path model, Set<String> suppliedWeights) {
        return List.of();
    }

    @Override
    public Session open(SessionSpec spec) {
        stream = spec.stream();
        return new Copying(spec.device());
    }

    @Override
    public void stop() {}

    private final class Copying implements Session, Runner {
        private final Device device;

        Copying(Device device) {
            this.device = device;
        }

        @Override
        public List<TensorSpec> inputs() {
            return List.of(any("x"));
        }

        @Override
        public List<TensorSpec> outputs() {
            return List.of(any("y"), any("same"));
        }

        @Override
        public Set<String> weightsInUse() {
            return Set.of();
        }

        @Override
        public Runner newRunner() {
            return this;
        }

        @Override
        public void run(Run run) {
            Operand x = run.input(0);
            long bytes = x.layout().byteSize();
            run.allocate(bytes).close(); // The next block is this one again.
            try (Block block = run.allocate(bytes);
                    Buffer from = device.wrapUnchecked(x.address(), bytes, MemoryKind.DEVICE, () -> {});
                    Buffer to = device.wrapUnchecked(block.address(), bytes, MemoryKind.DEVICE, () -> {})) {
                from.copyTo(to);
                input = x.address();
                output = block.address();
                run.setOutput(0, new Operand(output, x.layout()), block);
                run.setOutput(1, x, null);
            }
        }

        @Override
        public void cancel() {}

        @Override
        public void close() {}

        private static TensorSpec any(String name) {
            return new TensorSpec(name, DataType.FLOAT32, Optional.empty());
        }
    }
}
