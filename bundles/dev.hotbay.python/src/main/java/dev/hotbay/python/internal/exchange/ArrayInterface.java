package dev.hotbay.python.internal.exchange;

import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.dlpack.DlpackException;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.dlpack.TensorDescriptor;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The dictionary of the CUDA Array Interface, up to version 3. Its strides count bytes.
 *
 * @param stream on which the producer may still be writing
 */
public record ArrayInterface(
        long address,
        Layout layout,
        boolean readOnly,
        @Nullable Long stream) {
    static final List<String> KEYS = List.of("shape", "typestr", "data", "version", "strides", "mask", "stream");

    private static final long VERSION = 3;

    /** NumPy's letter for each {@code DLDataTypeCode} that has one. */
    private static final String KINDS = "iuf--cb";

    public static boolean describes(DlDevice device) {
        return device.type() == DlDevice.CUDA || device.type() == DlDevice.ROCM;
    }

    /** Reads the fields that are not {@code None}. */
    static ArrayInterface parse(Map<String, ?> fields) {
        if (!(fields.get("version") instanceof Long version) || version < 0 || version > VERSION) {
            throw refused("its version is " + fields.get("version") + ", and Hotbay reads up to " + VERSION);
        }
        if (fields.get("mask") != null) {
            throw refused("it has a mask");
        }
        if (!(fields.get("data") instanceof List<?> data
                && data.size() == 2
                && data.get(0) instanceof Long address
                && address >= 0)) {
            throw refused("its data is not a pair of an address and a read-only flag");
        }
        Object stream = fields.get("stream");
        if (stream != null && !(stream instanceof Long handle && handle > 0)) {
            throw refused("its stream is " + stream + ", where None, 1, 2 or a handle is required");
        }
        boolean writable = Boolean.FALSE.equals(data.get(1)) || Long.valueOf(0).equals(data.get(1));
        // Before version 3, which PyTorch still gives, there is no stream: the default one is the best guess.
        Long pending =
                stream == null && version < VERSION ? Long.valueOf(StreamOrder.CUDA_LEGACY_STREAM) : (Long) stream;
        return new ArrayInterface(address, layout(fields), !writable, pending);
    }

    /** The type as NumPy writes it, where NumPy has it. */
    public static Optional<String> typestr(DataType type) {
        char kind = type.code() < KINDS.length() ? KINDS.charAt(type.code()) : '-';
        return kind == '-' || type.lanes() != 1 || type.bits() % Byte.SIZE != 0
                ? Optional.empty()
                : Optional.of((type.bits() == Byte.SIZE ? "|" : "<") + kind + type.bits() / Byte.SIZE);
    }

    public Map<String, @Nullable Object> toFields() {
        long itemBytes = layout.dataType().byteSize(1);
        Map<String, @Nullable Object> fields = new HashMap<>();
        fields.put("version", VERSION);
        fields.put("typestr", typestr(layout.dataType()).orElseThrow());
        fields.put("shape", Arrays.stream(layout.shape()).boxed().toList());
        fields.put(
                "strides",
                layout.isContiguous()
                        ? null
                        : Arrays.stream(layout.strides())
                                .mapToObj(stride -> stride * itemBytes)
                                .toList());
        fields.put("data", List.of(layout.elementCount() == 0 ? 0 : address, readOnly));
        fields.put("stream", stream);
        return fields;
    }

    TensorDescriptor on(DlDevice device) {
        return new TensorDescriptor(address, device, layout, readOnly);
    }

    private static Layout layout(Map<String, ?> fields) {
        try {
            DataType type = dataType(String.valueOf(fields.get("typestr")));
            long[] shape = longs(fields, "shape");
            if (fields.get("strides") == null) {
                return Layout.dense(type, shape);
            }
            long[] strides = longs(fields, "strides");
            long itemBytes = type.byteSize(1);
            if (Arrays.stream(strides).anyMatch(stride -> stride % itemBytes != 0)) {
                throw refused("its strides " + Arrays.toString(strides) + " are not whole elements");
            }
            return Layout.strided(
                    type,
                    shape,
                    Arrays.stream(strides).map(stride -> stride / itemBytes).toArray());
        } catch (IllegalArgumentException e) {
            throw new DlpackException("A CUDA Array Interface was refused. " + e.getMessage(), e);
        }
    }

    private static DataType dataType(String typestr) {
        if (!typestr.matches("[<|=][iufcb](1|2|4|8|16)|>[iub]1")) {
            throw refused("its type '" + typestr + "' is not a little-endian number or a bool");
        }
        return new DataType(KINDS.indexOf(typestr.charAt(1)), Byte.SIZE * Integer.parseInt(typestr.substring(2)), 1);
    }

    private static long[] longs(Map<String, ?> fields, String key) {
        if (fields.get(key) instanceof List<?> values && values.stream().allMatch(Long.class::isInstance)) {
            return values.stream().mapToLong(Long.class::cast).toArray();
        }
        throw refused("its " + key + " is not a tuple of integers");
    }

    private static DlpackException refused(String reason) {
        return new DlpackException("A CUDA Array Interface was refused: " + reason + ".");
    }
}
