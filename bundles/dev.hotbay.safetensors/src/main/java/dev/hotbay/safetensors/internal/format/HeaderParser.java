package dev.hotbay.safetensors.internal.format;

import static dev.hotbay.safetensors.internal.format.Malformed.quote;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads a header's JSON, and says what is wrong with one that is malformed. */
final class HeaderParser implements Json.Members {
    private final HeaderBuilder header;
    private final long[] numbers = new long[Limit.DIMENSIONS.max()];

    private HeaderParser(HeaderBuilder header) {
        this.header = header;
    }

    /** Returns the builder that it was given. */
    static HeaderBuilder parse(InputStream json, HeaderBuilder header) {
        Json.readObject(json, UTF_8, "its header", new HeaderParser(header));
        return header;
    }

    @Override
    public void read(JsonParser parser) throws IOException {
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            header.addName(name);
            if (name.equals(Header.METADATA)) {
                readMetadata(parser);
            } else {
                readTensor(parser, Json.unicode(name));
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
        for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
            String value = parser.nextTextValue();
            if (value == null) {
                throw new Malformed("the metadata value of " + quote(key) + " is not a string");
            }
            header.addMetadata(Json.unicode(key), Json.unicode(value));
        }
    }

    private void readTensor(JsonParser parser, String name) throws IOException {
        if (parser.nextToken() != JsonToken.START_OBJECT) {
            throw Malformed.tensor(name, "is not described by a JSON object");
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
            throw Malformed.tensor(
                    name, "has no " + (dtype == null ? "dtype" : shape == null ? "shape" : "data_offsets"));
        }
        header.addTensor(name, dtype, shape, offsets);
    }

    private static Dtype readDtype(JsonParser parser, String tensor) throws IOException {
        String name = parser.nextTextValue();
        if (name == null) {
            throw Malformed.tensor(tensor, "has a dtype that is not a string");
        }
        Dtype dtype = Dtype.named(name);
        if (dtype == null) {
            throw Malformed.tensor(
                    tensor, "has the unknown dtype " + quote(name) + "; known are " + Arrays.toString(Dtype.values()));
        }
        return dtype;
    }

    private long[] readNumbers(JsonParser parser, String tensor, String key) throws IOException {
        if (parser.nextToken() != JsonToken.START_ARRAY) {
            throw Malformed.tensor(tensor, "has no array as its " + key);
        }
        int count = 0;
        for (JsonToken token = parser.nextToken(); token != JsonToken.END_ARRAY; token = parser.nextToken()) {
            if (token != JsonToken.VALUE_NUMBER_INT) {
                throw Malformed.tensor(tensor, "has something other than whole numbers in its " + key);
            }
            if (parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER) {
                throw Malformed.tensor(tensor, "has a number in its " + key + " that overflows 64 bits");
            }
            if (parser.getLongValue() < 0) {
                throw Malformed.tensor(tensor, "has a negative number in its " + key);
            }
            if (count == numbers.length) {
                throw Malformed.tensor(tensor, "is past the " + Limit.DIMENSIONS + " in its " + key);
            }
            numbers[count++] = parser.getLongValue();
        }
        return Arrays.copyOf(numbers, count);
    }

    private static <T> T once(@Nullable T earlier, T value, String tensor, String key) {
        if (earlier != null) {
            throw Malformed.tensor(tensor, "has a duplicate " + key);
        }
        return value;
    }
}
