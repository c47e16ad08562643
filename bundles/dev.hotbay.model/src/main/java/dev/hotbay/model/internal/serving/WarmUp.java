package dev.hotbay.model.internal.serving;

import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.model.TensorSpec;
import dev.hotbay.model.internal.session.LoadedSession;
import dev.hotbay.model.internal.session.RunControl;
import dev.hotbay.model.internal.session.Signature;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** A request that is kept on the Java heap, to run a model once before it serves. */
record WarmUp(Map<String, Layout> layouts, Map<String, byte[]> contents) {
    /** Larger requests are not made up. */
    private static final long LARGEST_GUESS = 64 << 20;

    static WarmUp copyOf(Map<String, Tensor> inputs) {
        Map<String, byte[]> contents = new HashMap<>();
        inputs.forEach((name, tensor) -> contents.put(name, tensor.toByteArray()));
        return new WarmUp(layoutsOf(inputs), contents);
    }

    static Map<String, Layout> layoutsOf(Map<String, Tensor> inputs) {
        Map<String, Layout> layouts = new HashMap<>();
        inputs.forEach((name, tensor) -> layouts.put(name, tensor.layout()));
        return layouts;
    }

    /** Makes a request up, in the shapes that were seen if those fit. It has ones, as a zero may be divided by. */
    static Optional<WarmUp> guess(Signature signature, Map<String, Layout> seen) {
        Map<String, Layout> layouts = new HashMap<>();
        Map<String, byte[]> contents = new HashMap<>();
        long room = LARGEST_GUESS;
        for (TensorSpec input : signature.inputs()) {
            Layout layout = seen.get(input.name());
            if (layout == null || !input.accepts(layout)) {
                long[] shape = input.axes().orElse(List.of()).stream()
                        .mapToLong(axis -> axis.isDynamic() ? 1 : axis.size())
                        .toArray();
                layout = Layout.dense(input.dataType(), shape);
            }
            room -= layout.byteSize();
            if (room < 0) {
                return Optional.empty();
            }
            layouts.put(input.name(), layout);
            contents.put(input.name(), ones(layout));
        }
        return Optional.of(new WarmUp(layouts, contents));
    }

    void run(LoadedSession session, RunControl control) {
        Map<String, Tensor> inputs = new HashMap<>();
        try {
            layouts.forEach((name, layout) -> {
                Tensor tensor = session.allocate(session.placement().compute(), layout, control);
                inputs.put(name, tensor);
                tensor.write(Objects.requireNonNull(contents.get(name)));
            });
            session.run(inputs, Map.of(), control).close();
        } finally {
            inputs.values().forEach(Tensor::close);
        }
    }

    private static byte[] ones(Layout layout) {
        DataType type = layout.dataType();
        ByteBuffer bytes = ByteBuffer.allocate((int) layout.byteSize()).order(ByteOrder.nativeOrder());
        while (bytes.hasRemaining()) {
            switch (type.name()) {
                case "float64" -> bytes.putDouble(1);
                case "float32" -> bytes.putFloat(1);
                case "float16" -> bytes.putShort(Float.floatToFloat16(1));
                case "bfloat16" -> bytes.putShort((short) (Float.floatToRawIntBits(1) >>> Short.SIZE));
                case "int64", "uint64" -> bytes.putLong(1);
                case "int32", "uint32" -> bytes.putInt(1);
                case "int16", "uint16" -> bytes.putShort((short) 1);
                default -> bytes.put((byte) 1);
            }
        }
        return bytes.array();
    }
}
