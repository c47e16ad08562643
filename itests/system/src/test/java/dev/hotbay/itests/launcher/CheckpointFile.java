package dev.hotbay.itests.launcher;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Random;

/** Writes safetensors files without Hotbay's help. */
final class CheckpointFile {
    private CheckpointFile() {}

    static Path write(Path file, String header, byte[] data) throws IOException {
        byte[] text = header.getBytes(StandardCharsets.UTF_8);
        ByteBuffer bytes = ByteBuffer.allocate(8 + text.length + data.length).order(ByteOrder.LITTLE_ENDIAN);
        return Files.write(file, bytes.putLong(text.length).put(text).put(data).array());
    }

    /** One U8 tensor of zeros that takes no room on the disk, except for its last byte. */
    static Path sparse(Path file, long bytes, int last) throws IOException {
        write(
                file,
                "{\"big\":{\"dtype\":\"U8\",\"shape\":[%d],\"data_offsets\":[0,%<d]}}".formatted(bytes),
                new byte[0]);
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
            open.seek(open.length() + bytes - 1);
            open.write(last);
        }
        return file;
    }

    static byte[] randomBytes(int count) {
        byte[] bytes = new byte[count];
        new Random(7).nextBytes(bytes);
        return bytes;
    }

    static String sha256(byte[] data, int from, int to) throws NoSuchAlgorithmException {
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        digest.update(data, from, to - from);
        return HexFormat.of().formatHex(digest.digest());
    }
}
