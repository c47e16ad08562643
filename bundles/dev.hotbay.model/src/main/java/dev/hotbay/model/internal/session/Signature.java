package dev.hotbay.model.internal.session;

import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.model.TensorSpec;
import dev.hotbay.shared.text.Text;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** A model's inputs and outputs, and the check of a request against them. */
public record Signature(List<TensorSpec> inputs, List<TensorSpec> outputs) {
    private static final int LONGEST_LIST = 2000;

    public Signature {
        inputs = List.copyOf(inputs);
        outputs = List.copyOf(outputs);
    }

    /** Throws what is wrong with a request, and what was expected. */
    public void check(String model, Map<String, Tensor> given, Map<String, Tensor> targets) {
        int found = count(model, "input", inputs, given);
        if (found < inputs.size()) {
            List<TensorSpec> missing = inputs.stream()
                    .filter(input -> given.get(input.name()) == null)
                    .toList();
            throw refusal(model, "it needs " + list(missing) + ". Its inputs are " + list(inputs) + ".");
        }
        if (!targets.isEmpty()) {
            var _ = count(model, "output", outputs, targets);
            targets.forEach((name, target) -> checkTarget(model, name, target, given, targets));
        }
    }

    public static String list(List<TensorSpec> specs) {
        return Text.printable(specs.stream().map(TensorSpec::toString).collect(Collectors.joining("; ")), LONGEST_LIST);
    }

    /** Checks each tensor that is given, and counts them. */
    private static int count(String model, String role, List<TensorSpec> specs, Map<String, Tensor> given) {
        int found = 0;
        for (TensorSpec spec : specs) {
            Tensor tensor = given.get(spec.name());
            if (tensor != null) {
                found++;
                if (!spec.accepts(tensor.layout())) {
                    throw refusal(
                            model,
                            "it expects the %s %s, but was given %s%s."
                                    .formatted(
                                            role,
                                            list(List.of(spec)),
                                            tensor.dataType(),
                                            Arrays.toString(tensor.shape())));
                }
            }
        }
        if (found < given.size()) {
            Set<String> unknown = new HashSet<>(given.keySet());
            specs.forEach(spec -> unknown.remove(spec.name()));
            if (!unknown.isEmpty()) {
                throw refusal(
                        model,
                        "it has no %s named %s. Its %ss are %s."
                                .formatted(
                                        role,
                                        Text.printable(String.join(", ", unknown), LONGEST_LIST),
                                        role,
                                        list(specs)));
            }
        }
        return found;
    }

    private static void checkTarget(
            String model, String name, Tensor target, Map<String, Tensor> given, Map<String, Tensor> targets) {
        if (target.isReadOnly()) {
            throw refusal(model, "the tensor for its output " + Text.printable(name) + " is read-only.");
        }
        given.forEach((other, tensor) -> checkApart(model, name, target, other, tensor));
        targets.forEach((other, tensor) -> {
            if (!other.equals(name)) {
                checkApart(model, name, target, other, tensor);
            }
        });
    }

    /** Tensors with gaps are staged, so they cannot disturb each other. */
    private static void checkApart(String model, String name, Tensor target, String otherName, Tensor other) {
        long start = target.address();
        long otherStart = other.address();
        if (Math.max(start, otherStart) < Math.min(start + target.byteSize(), otherStart + other.byteSize())
                && target.isContiguous()
                && other.isContiguous()
                && (target.kind().isHostAccessible()
                        ? other.kind().isHostAccessible()
                        : other.kind() == MemoryKind.DEVICE && other.device().equals(target.device()))) {
            throw refusal(
                    model,
                    "the tensor for its output %s overlaps that of %s. Give it bytes of its own."
                            .formatted(Text.printable(name), Text.printable(otherName)));
        }
    }

    private static IllegalArgumentException refusal(String model, String cause) {
        return new IllegalArgumentException("Cannot run the model " + model + ": " + cause);
    }
}
