package dev.hotbay.model.internal.session;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.Outputs;
import dev.hotbay.model.TensorSpec;
import dev.hotbay.model.spi.Block;
import dev.hotbay.model.spi.Operand;
import dev.hotbay.model.spi.Run;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One attempt at a run: it holds the caller's tensors, stages those that the engine cannot reach, and takes outputs. */
final class RunBinding implements Run, SessionMemory.Requester, AutoCloseable {
    private final LoadedSession session;
    private final Placement placement;
    private final RunControl control;
    private final List<TensorSpec> outputSpecs;
    private final Operand[] inputs;
    private final @Nullable Operand[] targets;

    /** Where the engine has put each output, until it is delivered. */
    private final @Nullable Tensor[] computed;

    /** Closed in reverse, when the run has ended. */
    private final List<Lease> holds = new ArrayList<>();

    /** On an accelerator, the copies that must wait for the session's stream. */
    private final List<Runnable> copies = new ArrayList<>(0);

    /** Only on the host. */
    private @Nullable Slab slab;

    RunBinding(LoadedSession session, RunControl control) {
        this.session = session;
        this.control = control;
        placement = session.placement();
        outputSpecs = session.signature().outputs();
        inputs = new Operand[session.signature().inputs().size()];
        targets = new Operand[outputSpecs.size()];
        computed = new Tensor[outputSpecs.size()];
    }

    /** Takes a request that has been checked. */
    void bind(Map<String, Tensor> given, Map<String, Tensor> own) {
        List<TensorSpec> inputSpecs = session.signature().inputs();
        for (int index = 0; index < inputs.length; index++) {
            Tensor input =
                    Objects.requireNonNull(given.get(inputSpecs.get(index).name()));
            if (!placement.reaches(input)) {
                Tensor staged = staging(input);
                holds.add(Lease.of(staged::close));
                input.copyTo(staged);
                input = staged;
            }
            inputs[index] = hold(input);
        }
        for (int index = 0; index < targets.length && !own.isEmpty(); index++) {
            Tensor target = own.get(outputSpecs.get(index).name());
            if (target != null) {
                if (!placement.reaches(target)) {
                    target = staging(target);
                    computed[index] = target;
                }
                targets[index] = hold(target);
            }
        }
        if (placement.compute().isHost()) {
            slab = new Slab(hashOfSizes(), session.slabPlan(), session.scope(), this);
        }
    }

    @Override
    public Operand input(int index) {
        return inputs[index];
    }

    @Override
    public @Nullable Operand output(int index) {
        return targets[index];
    }

    @Override
    public void setOutput(int index, Operand value, @Nullable Block block) {
        if (targets[index] != null || computed[index] != null) {
            throw new IllegalStateException("The engine gave the output " + index + " twice.");
        }
        Layout layout = value.layout();
        MemoryKind kind = placement.computeKind();
        if (block instanceof SessionMemory.HeldBlock held && layout.byteSize() > 0) {
            kind = held.kind();
            computed[index] = held.view(value, token());
        }
        if (computed[index] == null) {
            Tensor copy = allocate(placement.compute(), layout);
            computed[index] = copy;
            MemoryKind from = kind;
            if (placement.compute().isHost()) {
                copy(value, from, copy);
            } else {
                copies.add(() -> copy(value, from, copy));
            }
        }
    }

    @Override
    public @Nullable Block allocate(long bytes) {
        return placement.compute().isHost()
                ? allocateHost(bytes)
                : session.memory().allocate(placement.compute(), bytes, this);
    }

    @Override
    public @Nullable Block allocateHost(long bytes) {
        Block piece = slab == null ? null : slab.cut(bytes);
        return piece != null ? piece : session.memory().allocate(placement.host(), bytes, this);
    }

    @Override
    public Object token() {
        return control;
    }

    @Override
    public RunControl control() {
        return control;
    }

    @Override
    public void fail(RuntimeException reason) {
        control.failAttempt(reason);
    }

    /** Brings each output to where the caller wants it, once the engine's work has ended. */
    Outputs deliver(Map<String, Tensor> own) {
        copies.forEach(Runnable::run);
        if (slab != null) {
            session.setSlabPlan(slab.learn(computed));
        }
        Tensor[] all = new Tensor[computed.length];
        for (int index = 0; index < all.length; index++) {
            all[index] = deliver(
                    index,
                    targets[index] == null
                            ? null
                            : own.get(outputSpecs.get(index).name()));
        }
        RunOutputs outputs = new RunOutputs(outputSpecs, all, computed.clone());
        Arrays.fill(computed, null);
        return outputs;
    }

    @Override
    public void close() {
        if (slab != null) {
            slab.close();
        }
        holds.reversed().forEach(Lease::close);
        RunOutputs.closeAll(computed);
    }

    private Tensor deliver(int index, @Nullable Tensor target) {
        Tensor result = computed[index];
        if (target != null) {
            if (result != null) {
                result.copyTo(target);
                holds.addFirst(Lease.of(result::close));
                computed[index] = null;
            }
            return target;
        }
        if (result == null) {
            throw new ModelException("The engine gave no " + Signature.list(List.of(outputSpecs.get(index))) + ".");
        }
        if (!result.device().equals(placement.model())) {
            session.noteStaging(result);
            Tensor moved = allocate(placement.model(), result.layout());
            try (result) {
                computed[index] = moved;
                result.copyTo(moved);
            }
            return moved;
        }
        return result;
    }

    /** Tells requests apart that allocate differently. A collision costs at most the copy of a small output. */
    private long hashOfSizes() {
        long hash = 0;
        for (Operand input : inputs) {
            hash = 31 * hash + input.layout().byteSize();
        }
        for (Operand target : targets) {
            hash = 31 * hash + (target == null ? 0 : 1);
        }
        return hash;
    }

    private Operand hold(Tensor tensor) {
        holds.add(tensor.lease());
        return new Operand(tensor.address(), tensor.layout());
    }

    private Tensor staging(Tensor tensor) {
        session.noteStaging(tensor);
        return allocate(placement.compute(), tensor.layout());
    }

    private Tensor allocate(Device device, Layout layout) {
        return session.allocate(device, layout, control);
    }

    private void copy(Operand value, MemoryKind kind, Tensor target) {
        if (target.byteSize() > 0) {
            try (Buffer source =
                    placement.compute().wrapUnchecked(value.address(), target.byteSize(), kind, () -> {})) {
                source.copyTo(target);
            }
        }
    }
}
