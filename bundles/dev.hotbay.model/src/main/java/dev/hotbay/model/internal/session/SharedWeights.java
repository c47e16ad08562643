package dev.hotbay.model.internal.session;

import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.spi.Operand;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** A hold on a checkpoint's bytes that outlasts its handles and their scope, and is not charged again. */
public final class SharedWeights implements AutoCloseable {
    private final Map<String, Operand> tensors;
    private final Lease lease;
    private final Device device;
    private final MemoryKind kind;

    public SharedWeights(Weights weights) {
        Map<String, Tensor> given = weights.tensors();
        Tensor any = given.values().stream()
                .findFirst()
                .orElseThrow(() -> new ModelException("The weights that it was given hold no tensor."));
        device = any.device();
        kind = any.kind();
        tensors = LinkedHashMap.newLinkedHashMap(given.size());
        given.forEach((name, each) -> tensors.put(name, new Operand(each.address(), each.layout())));
        lease = weights.lease();
    }

    private SharedWeights(SharedWeights from) {
        tensors = from.tensors;
        device = from.device;
        kind = from.kind;
        lease = from.lease.share();
    }

    public SharedWeights share() {
        return new SharedWeights(this);
    }

    public Set<String> names() {
        return Collections.unmodifiableSet(tensors.keySet());
    }

    /** Views one in a scope, for as long as these are open. */
    Tensor view(String name, Scope scope) {
        Operand tensor = Objects.requireNonNull(tensors.get(name));
        try (Buffer bytes =
                device.in(scope).wrapUnchecked(tensor.address(), tensor.layout().byteSize(), kind, () -> {})) {
            return bytes.tensor(0, tensor.layout());
        }
    }

    @Override
    public void close() {
        lease.close();
    }
}
