package dev.hotbay.safetensors.internal.format;

import static dev.hotbay.safetensors.internal.format.Malformed.quote;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.safetensors.internal.format.Header.Entry;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the header of a safetensors file, and checks it against itself and the file's size. */
public final class HeaderReader implements Json.Members {
    private final long dataStart;
    private final boolean keep;
    private final List<Entry> entries = new ArrayList<>();
    private final Set<String> names = new HashSet<>();
    private final Map<String, String> metadata = new LinkedHashMap<>();
    private final long[] numbers = new long[Limit.DIMENSIONS.max()];

    private HeaderReader(long dataStart, boolean keep) {
        this.dataStart = dataStart;
        this.keep = keep;
    }

    /** Loads the parser's classes. */
    public static void prepare() {
        byte[] sample = "{\"t\":{\"dtype\":\"U8\",\"shape\":[0],\"data_offsets\":[0,0]}}".getBytes(UTF_8);
        Json.readObject(new ByteArrayInputStream(sample), UTF_8, "the sample", new HeaderReader(0, true));
    }

    public static Header read(FileBytes file) {
        long size = file.size();
        byte[] start = file.start(ForeignFormats.SIGNATURE_BYTES);
        try {
            long dataStart = Long.BYTES + headerLength(start, size);
            if (dataStart > Json.TWO_PASS_BYTES) {
                new HeaderReader(dataStart, false).parse(file);
            }
            var reader = new HeaderReader(dataStart, true);
            reader.parse(file);
            reader.checkCoverage(size);
            return new Header(reader.entries, reader.metadata);
        } catch (Malformed e) {
            String foreign = ForeignFormats.identify(start);
            throw foreign == null ? e.in(file.path()) : Malformed.refusal(file.path(), foreign);
        }
    }

    /**
     * Reads a header that has no file after it. Its entries stay in the order of the JSON.
     *
     * @throws Malformed for the caller to say where it came from
     */
    public static Header readAlone(byte[] header) {
        var json = new ByteArrayInputStream(header, Long.BYTES, (int) headerLength(header, header.length));
        var reader = new HeaderReader(0, true);
        Json.readObject(json, UTF_8, "its header", reader);
        return new Header(reader.entries, reader.metadata);
    }

    private static long headerLength(byte[] start, long size) {
        if (size < Long.BYTES) {
            throw new Malformed(size == 0 ? "the file is empty" : "it is truncated, at only " + size + " bytes");
        }
        long length = ByteBuffer.wrap(start).order(ByteOrder.LITTLE_ENDIAN).getLong();
        if (length < 0 || length > Limit.HEADER_BYTES.max()) {
            boolean plausible = start.length > Long.BYTES && start[Long.BYTES] == '{';
            throw new Malformed((plausible ? "its header has " : "it is not a safetensors file: its header would have ")
                    + Long.toUnsignedString(length) + " bytes, past the " + Limit.HEADER_BYTES);
        }
        if (length > size - Long.BYTES) {
            throw truncated(length - (size - Long.BYTES), "its header", length, size - Long.BYTES);
        }
        return length;
    }

    private void parse(FileBytes file) {
        Json.readObject(file.stream(Long.BYTES, dataStart), UTF_8, "its header", this);
    }

    @Override
    public void read(JsonParser parser) throws IOException {
        int tensors = 0;
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            if (keep && !names.add(name)) {
                throw new Malformed("its header has a duplicate name, " + quote(name));
            }
            if (name.equals(Header.METADATA)) {
                readMetadata(parser);
            } else {
                Limit.TENSORS.check(++tensors);
                Entry entry = readTensor(parser, Json.unicode(name));
                if (keep) {
                    entries.add(entry);
                }
            }
        }
    }

    private void readMetadata(JsonParser parser) throws IOException {
        JsonToken token = parser.nextToken();
        if (token == JsonToken.VALUE_NULL) {
            return;
        }
        if (token != JsonToken.START_OBJECT) {
            throw new Malformed(Header.METADATA + " is not a JSON object");
        }
        int count = 0;
        for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
            Limit.METADATA_ENTRIES.check(++count);
            String value = parser.nextTextValue();
            if (value == null) {
                throw new Malformed("the metadata value of " + quote(key) + " is not a string");
            }
            if (keep && metadata.put(Json.unicode(key), Json.unicode(value)) != null) {
                throw new Malformed("its metadata has a duplicate name, " + quote(key));
            }
        }
    }

    private Entry readTensor(JsonParser parser, String name) throws IOException {
        if (parser.nextToken() != JsonToken.START_OBJECT) {
            throw bad(name, "is not described by a JSON object");
        }
        Dtype dtype = null;
        long[] shape = null;
        long[] offsets = null;
        for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
            switch (key) {
                case "dtype" -> dtype = once(dtype, readDtype(parser, name), name, key);
                case "shape" -> shape = once(shape, readNumbers(parser, name, key), name, key);
                case "data_offsets" -> offsets = once(offsets, readNumbers(parser, name, key), name, key);
                default -> {
                    parser.nextToken();
                    parser.skipChildren();
                }
            }
        }
        if (dtype == null || shape == null || offsets == null) {
            throw bad(name, "has no " + (dtype == null ? "dtype" : shape == null ? "shape" : "data_offsets"));
        }
        return entry(name, dtype, shape, offsets);
    }

    private Entry entry(String name, Dtype dtype, long[] shape, long[] offsets) {
        if (offsets.length != 2) {
            throw bad(name, "has " + offsets.length + " data_offsets instead of 2");
        }
        if (offsets[1] < offsets[0]) {
            throw bad(name, "has reversed data_offsets, " + Arrays.toString(offsets));
        }
        if (offsets[1] > Long.MAX_VALUE - dataStart) {
            throw bad(name, "has data_offsets that overflow 64 bits");
        }
        Layout layout;
        try {
            layout = Layout.dense(dtype.dataType(), shape);
        } catch (IllegalArgumentException e) {
            throw bad(name, "has a shape whose size overflows 64 bits");
        }
        if (layout.elementCount() % Byte.SIZE * dtype.dataType().bits() % Byte.SIZE != 0) {
            throw bad(name, "is " + dtype + Arrays.toString(shape) + ", which does not end on a whole byte");
        }
        if (layout.byteSize() != offsets[1] - offsets[0]) {
            throw bad(
                    name,
                    "is " + dtype + Arrays.toString(shape) + ", of " + layout.byteSize()
                            + " bytes, but its data_offsets span " + (offsets[1] - offsets[0]));
        }
        return new Entry(new TensorInfo(name, dtype.name(), layout), dataStart + offsets[0]);
    }

    private static Dtype readDtype(JsonParser parser, String tensor) throws IOException {
        String name = parser.nextTextValue();
        if (name == null) {
            throw bad(tensor, "has a dtype that is not a string");
        }
        Dtype dtype = Dtype.named(name);
        if (dtype == null) {
            throw bad(
                    tensor, "has the unknown dtype " + quote(name) + "; known are " + Arrays.toString(Dtype.values()));
        }
        return dtype;
    }

    private long[] readNumbers(JsonParser parser, String tensor, String key) throws IOException {
        if (parser.nextToken() != JsonToken.START_ARRAY) {
            throw bad(tensor, "has no array as its " + key);
        }
        int count = 0;
        for (JsonToken token = parser.nextToken(); token != JsonToken.END_ARRAY; token = parser.nextToken()) {
            if (token != JsonToken.VALUE_NUMBER_INT) {
                throw bad(tensor, "has something other than whole numbers in its " + key);
            }
            if (parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER) {
                throw bad(tensor, "has a number in its " + key + " that overflows 64 bits");
            }
            if (parser.getLongValue() < 0) {
                throw bad(tensor, "has a negative number in its " + key);
            }
            if (count == numbers.length) {
                throw bad(tensor, "is past the " + Limit.DIMENSIONS + " in its " + key);
            }
            numbers[count++] = parser.getLongValue();
        }
        return Arrays.copyOf(numbers, count);
    }

    /** The format forbids gaps and trailing bytes, so that a checkpoint cannot be another kind of file as well. */
    private void checkCoverage(long size) {
        entries.sort(null);
        long end = dataStart;
        String previous = "";
        for (Entry entry : entries) {
            String name = entry.info().name();
            if (entry.position() < end) {
                throw bad(name, "overlaps tensor " + quote(previous));
            }
            if (entry.position() > end) {
                throw bad(name, "follows a gap of " + (entry.position() - end) + " bytes that no tensor covers");
            }
            end += entry.byteSize();
            previous = name;
        }
        if (end > size) {
            throw truncated(end - size, "its data", end - dataStart, size - dataStart);
        }
        if (end < size) {
            throw new Malformed("it has " + (size - end) + " bytes after its last tensor");
        }
    }

    private static <T> T once(@Nullable T earlier, T value, String tensor, String key) {
        if (earlier != null) {
            throw bad(tensor, "has a duplicate " + key);
        }
        return value;
    }

    private static Malformed truncated(long missing, String part, long declared, long present) {
        return new Malformed("it is truncated, with " + missing + " bytes missing (" + part + " should have " + declared
                + ", and has " + present + "). Download or copy it again");
    }

    private static Malformed bad(String tensor, String fault) {
        return new Malformed("tensor " + quote(tensor) + " " + fault);
    }
}
