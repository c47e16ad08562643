package dev.hotbay.internal.cli;

import dev.hotbay.checkpoint.Weights;
import dev.hotbay.collective.Communicator;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;

/** The SHA-256 of tensors' bytes, read back from the device a piece at a time. */
final class Digests {
    private static final int PIECE_BYTES = 1 << 20;

    private Digests() {}

    /** Each tensor's digest in hexadecimal, by its name. */
    static Map<String, String> of(Weights weights) throws NoSuchAlgorithmException {
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        Map<String, String> digests = new LinkedHashMap<>();
        byte[] piece = new byte[PIECE_BYTES];
        long total = weights.byteSize();
        long done = 0;
        try (ProgressLine progress = new ProgressLine("Reading back")) {
            for (Map.Entry<String, Tensor> tensor : weights.tensors().entrySet()) {
                try (Buffer bytes = tensor.getValue().asBuffer()) {
                    for (long offset = 0; offset < bytes.byteSize(); offset += PIECE_BYTES) {
                        int length = (int) Math.min(PIECE_BYTES, bytes.byteSize() - offset);
                        bytes.read(offset, MemorySegment.ofArray(piece).asSlice(0, length));
                        digest.update(piece, 0, length);
                        done += length;
                        progress.advanced(done, total);
                    }
                }
                digests.put(tensor.getKey(), HexFormat.of().formatHex(digest.digest()));
            }
        }
        return digests;
    }

    /** Rank 0 alone prints its digests, so all ranks first show that theirs are the same. */
    static void checkSameOnAllRanks(Map<String, String> digests, Communicator world) throws NoSuchAlgorithmException {
        byte[] own = MessageDigest.getInstance("SHA-256")
                .digest(String.join("", digests.values()).getBytes(StandardCharsets.US_ASCII));
        try (Tensor sent = world.device().allocate(DataType.UINT8, own.length);
                Tensor received = world.device().allocate(DataType.UINT8, world.size(), own.length)) {
            sent.write(own);
            world.allGather(sent, received);
            byte[] all = received.toByteArray();
            for (int rank = 0; rank < world.size(); rank++) {
                if (!Arrays.equals(own, 0, own.length, all, rank * own.length, (rank + 1) * own.length)) {
                    throw new IllegalStateException("Rank " + rank + " loaded other bytes than this rank.");
                }
            }
        }
    }
}
