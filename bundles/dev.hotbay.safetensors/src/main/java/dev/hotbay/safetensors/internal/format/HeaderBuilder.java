package dev.hotbay.safetensors.internal.format;

import static dev.hotbay.safetensors.internal.format.Malformed.quote;

import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.safetensors.internal.format.Header.Entry;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gathers a header's members, and checks them against the format's rules, each other and the file's size. */
final class HeaderBuilder {
    private final long dataStart;
    private final boolean keep;
    private final List<Entry> entries = new ArrayList<>();
    private final Set<String> names = new HashSet<>();
    private final Map<String, String> metadata = new LinkedHashMap<>();
    private int tensorCount;
    private int metadataCount;

    /** Whether each tensor so far has begun where the one before it ended, as is usual. */
    private boolean consecutive = true;

    private long end;

    /** Unless it is to keep the members, it makes only the checks that need no memory. */
    HeaderBuilder(long dataStart, boolean keep) {
        this.dataStart = dataStart;
        this.keep = keep;
        this.end = dataStart;
    }

    /** The name of a tensor, or of the metadata, before its value is read. */
    void addName(String name) {
        if (keep && !names.add(name)) {
            throw new Malformed("its header has a duplicate name, " + quote(name));
        }
    }

    void addMetadata(String key, String value) {
        Limit.METADATA_ENTRIES.check(++metadataCount);
        if (keep && metadata.put(key, value) != null) {
            throw new Malformed("its metadata has a duplicate name, " + quote(key));
        }
    }

    void addTensor(String name, Dtype dtype, long[] shape, long[] offsets) {
        Limit.TENSORS.check(++tensorCount);
        if (offsets.length != 2) {
            throw Malformed.tensor(name, "has " + offsets.length + " data_offsets instead of 2");
        }
        if (offsets[1] < offsets[0]) {
            throw Malformed.tensor(name, "has reversed data_offsets, " + Arrays.toString(offsets));
        }
        if (offsets[1] > Long.MAX_VALUE - dataStart) {
            throw Malformed.tensor(name, "has data_offsets that overflow 64 bits");
        }
        Layout layout = layout(name, dtype, shape, offsets[1] - offsets[0]);
        consecutive &= dataStart + offsets[0] == end;
        end = dataStart + offsets[1];
        if (keep) {
            entries.add(new Entry(new TensorInfo(name, dtype.name(), layout), dataStart + offsets[0]));
        }
    }

    /** For a header with no file after it. Its entries stay in the order of the JSON. */
    Header build() {
        return new Header(entries, metadata);
    }

    /** The format forbids gaps and trailing bytes, so that a checkpoint cannot be another kind of file as well. */
    Header buildCovering(long fileSize) {
        if (!consecutive) {
            sortWithoutGaps();
        }
        if (end > fileSize) {
            throw Malformed.truncated("its data", end - dataStart, fileSize - dataStart);
        }
        if (end < fileSize) {
            throw new Malformed("it has " + (fileSize - end) + " bytes after its last tensor");
        }
        return build();
    }

    private void sortWithoutGaps() {
        entries.sort(null);
        end = dataStart;
        String previous = "";
        for (Entry entry : entries) {
            String name = entry.info().name();
            if (entry.position() < end) {
                throw Malformed.tensor(name, "overlaps tensor " + quote(previous));
            }
            if (entry.position() > end) {
                throw Malformed.tensor(
                        name, "follows a gap of " + (entry.position() - end) + " bytes that no tensor covers");
            }
            end += entry.byteSize();
            previous = name;
        }
    }

    private static Layout layout(String name, Dtype dtype, long[] shape, long byteSize) {
        Layout layout;
        try {
            layout = Layout.dense(dtype.dataType(), shape);
        } catch (IllegalArgumentException e) {
            throw Malformed.tensor(name, "has a shape whose size overflows 64 bits");
        }
        if (layout.elementCount() % Byte.SIZE * dtype.dataType().bits() % Byte.SIZE != 0) {
            throw Malformed.tensor(
                    name, "is " + dtype + Arrays.toString(shape) + ", which does not end on a whole byte");
        }
        if (layout.byteSize() != byteSize) {
            throw Malformed.tensor(
                    name,
                    "is " + dtype + Arrays.toString(shape) + ", of " + layout.byteSize()
                            + " bytes, but its data_offsets span " + byteSize);
        }
        return layout;
    }
}
