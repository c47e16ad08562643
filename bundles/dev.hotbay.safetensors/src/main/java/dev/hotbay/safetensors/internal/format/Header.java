package dev.hotbay.safetensors.internal.format;

import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.dlpack.DataType;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A checked header. Its entries are in the order of their bytes, and cover the rest of the file exactly. */
public record Header(List<Entry> entries, Map<String, String> metadata) {
    static final String METADATA = "__metadata__";

    /** A tensor, and the position of its first byte in the file. */
    public record Entry(TensorInfo info, long position) implements Comparable<Entry> {
        long byteSize() {
            return info.layout().byteSize();
        }

        @Override
        public int compareTo(Entry other) {
            int byPosition = Long.compare(position, other.position);
            return byPosition != 0 ? byPosition : Long.compare(byteSize(), other.byteSize());
        }
    }

    /** The format's name for a type that it has. */
    public static String dtypeOf(DataType type) {
        return Objects.requireNonNull(Dtype.ofLane(type)).name();
    }
}
