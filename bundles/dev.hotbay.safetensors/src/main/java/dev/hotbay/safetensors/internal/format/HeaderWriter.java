package dev.hotbay.safetensors.internal.format;

import static dev.hotbay.safetensors.internal.format.Malformed.quote;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.SequencedMap;
import java.util.TreeMap;

/** Writes a header, and refuses to write one that could not be read back. */
public final class HeaderWriter {
    /** Data that starts on a page can be read without the page cache, and by a GPU without a bounce buffer. */
    private static final int PAGE = 4096;

    /** Below this, padding to a page would be a noticeable part of the file. */
    private static final long PAGE_ALIGNED_FROM = 1 << 20;

    private HeaderWriter() {}

    /**
     * Returns everything that precedes the data of these tensors, which is to follow densely and in this order.
     *
     * @throws IllegalArgumentException if the format or its limits cannot hold them
     */
    public static byte[] write(SequencedMap<String, Layout> tensors, Map<String, String> metadata) {
        var bytes = new ByteArrayOutputStream();
        bytes.writeBytes(new byte[Long.BYTES]);
        try {
            long dataSize = writeJson(bytes, tensors, metadata);
            int alignment = dataSize < PAGE_ALIGNED_FROM ? Long.BYTES : PAGE;
            while (bytes.size() % alignment != 0) {
                bytes.write(' ');
            }
            Limit.HEADER_BYTES.check(bytes.size() - Long.BYTES);
        } catch (Malformed e) {
            throw new IllegalArgumentException("Cannot save the checkpoint: " + e.getMessage() + ".", e);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        byte[] header = bytes.toByteArray();
        ByteBuffer.wrap(header).order(ByteOrder.LITTLE_ENDIAN).putLong(header.length - Long.BYTES);
        return header;
    }

    private static long writeJson(ByteArrayOutputStream out, Map<String, Layout> tensors, Map<String, String> metadata)
            throws IOException {
        Limit.TENSORS.check(tensors.size());
        Limit.METADATA_ENTRIES.check(metadata.size());
        long offset = 0;
        try (JsonGenerator json = Json.FACTORY.createGenerator(out)) {
            json.writeStartObject();
            if (!metadata.isEmpty()) {
                json.writeObjectFieldStart(Header.METADATA);
                for (Map.Entry<String, String> entry : new TreeMap<>(metadata).entrySet()) {
                    Limit.TEXT_LENGTH.check(entry.getValue().length());
                    json.writeStringField(name(entry.getKey()), Json.unicode(entry.getValue()));
                }
                json.writeEndObject();
            }
            for (Map.Entry<String, Layout> tensor : tensors.entrySet()) {
                writeTensor(json, name(tensor.getKey()), tensor.getValue(), offset);
                offset += tensor.getValue().byteSize();
            }
            json.writeEndObject();
        }
        return offset;
    }

    private static void writeTensor(JsonGenerator json, String name, Layout layout, long offset) throws IOException {
        if (name.equals(Header.METADATA)) {
            throw new Malformed("the format reserves the name " + Header.METADATA);
        }
        DataType type = layout.dataType();
        Dtype dtype = Dtype.ofLane(type);
        long[] shape = layout.shape();
        if (dtype == Dtype.F4 && shape.length > 0) {
            // PyTorch holds 4-bit floats in pairs, and the format counts them singly.
            shape[shape.length - 1] *= type.lanes();
        } else if (dtype == null || type.lanes() != 1) {
            throw new Malformed("tensor " + quote(name) + " is of " + type + ", which the format lacks");
        }
        if (layout.elementCount() % Byte.SIZE * type.elementBits() % Byte.SIZE != 0) {
            throw new Malformed("tensor " + quote(name) + " is " + layout + ", which does not end on a whole byte");
        }
        json.writeObjectFieldStart(name);
        json.writeStringField("dtype", dtype.name());
        json.writeFieldName("shape");
        json.writeArray(shape, 0, shape.length);
        json.writeFieldName("data_offsets");
        json.writeArray(new long[] {offset, Math.addExact(offset, layout.byteSize())}, 0, 2);
        json.writeEndObject();
    }

    private static String name(String name) {
        Limit.NAME_LENGTH.check(name.length());
        return Json.unicode(name);
    }
}
