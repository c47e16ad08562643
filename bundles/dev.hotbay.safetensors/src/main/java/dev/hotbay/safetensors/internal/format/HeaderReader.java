package dev.hotbay.safetensors.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Reads the header of a safetensors file, and checks it against itself and the file's size. */
public final class HeaderReader {
    private HeaderReader() {}

    /** Loads the classes that a header needs. */
    public static void prepare() {
        parse("{\"t\":{\"dtype\":\"U8\",\"shape\":[0],\"data_offsets\":[0,0]}}".getBytes(UTF_8));
    }

    public static Header read(FileBytes file) {
        long size = file.size();
        byte[] start = file.start(ForeignFormats.SIGNATURE_BYTES);
        try {
            long dataStart = Long.BYTES + headerLength(start, size);
            if (dataStart > Json.TWO_PASS_BYTES) {
                HeaderParser.parse(file.stream(Long.BYTES, dataStart), new HeaderBuilder(dataStart, false));
            }
            return HeaderParser.parse(file.stream(Long.BYTES, dataStart), new HeaderBuilder(dataStart, true))
                    .buildCovering(size);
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
        int end = Long.BYTES + (int) headerLength(header, header.length);
        return parse(Arrays.copyOfRange(header, Long.BYTES, end)).build();
    }

    private static HeaderBuilder parse(byte[] json) {
        return HeaderParser.parse(new ByteArrayInputStream(json), new HeaderBuilder(0, true));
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
            throw Malformed.truncated("its header", length, size - Long.BYTES);
        }
        return length;
    }
}
