package dev.hotbay.internal.cli;

import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.dlpack.DataType;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option of {@code load} that converts. It takes a checkpoint's names for the types, and PyTorch's. */
final class DtypeOption {
    @Option(
            names = "--dtype",
            paramLabel = "TYPE",
            description = "Converts the floating-point tensors while loading: F16, BF16, F32 or F64.")
    @Nullable
    String dtype;

    boolean converts() {
        return dtype != null;
    }

    LoadPlan plan() {
        return dtype == null ? LoadPlan.all() : LoadPlan.all().convert(parse(dtype));
    }

    private static DataType parse(String name) {
        return switch (name.toLowerCase(Locale.ROOT)) {
            case "f16", "fp16", "float16" -> DataType.FLOAT16;
            case "bf16", "bfloat16" -> DataType.BFLOAT16;
            case "f32", "fp32", "float32" -> DataType.FLOAT32;
            case "f64", "fp64", "float64" -> DataType.FLOAT64;
            default ->
                throw new BadInputException(
                        "Cannot convert to '" + name + "'. Give --dtype one of F16, BF16, F32 and F64.");
        };
    }
}
