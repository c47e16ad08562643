package dev.hotbay.safetensors.internal.shard;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Collection;
import java.util.zip.CRC32C;

/**
 * What ranks compare before they join their parts of a model. It guards against mix-ups, not against an adversary.
 *
 * @param headers a digest of every tensor's name, type and shape
 * @param samples a digest of a few bytes from the start, middle and end of tensors
 */
public record Fingerprint(long headers, long samples) {
    public static final Fingerprint NONE = new Fingerprint(0, 0);

    private static final int WINDOW_BYTES = 512;
    private static final int WINDOWS = 3;

    /** Every window may cost a seek, so of more tensors than this only so many, and each file's first, are sampled. */
    private static final int MAX_SAMPLED_TENSORS = 4096;

    public static Fingerprint of(Collection<StoredTensor> tensors) {
        int stride = Math.max(1, Math.ceilDiv(tensors.size(), MAX_SAMPLED_TENSORS));
        long headers = 0;
        long samples = 0;
        int index = 0;
        ShardFile lastSampled = null;
        for (StoredTensor tensor : tensors) {
            String entry = tensor.info().name()
                    + '\0'
                    + tensor.info().dtype()
                    + Arrays.toString(tensor.info().layout().shape());
            headers = fold(headers, entry.getBytes(UTF_8));
            boolean due = index++ % stride == 0 || !tensor.file().equals(lastSampled);
            if (due && tensor.byteSize() > 0) {
                samples = fold(samples, sample(tensor));
                lastSampled = tensor.file();
            }
        }
        return new Fingerprint(headers, samples);
    }

    private static byte[] sample(StoredTensor tensor) {
        byte[] bytes = new byte[(int) Math.min(tensor.byteSize(), WINDOWS * WINDOW_BYTES)];
        MemorySegment target = MemorySegment.ofArray(bytes);
        return tensor.file().use(file -> {
            if (bytes.length == tensor.byteSize()) {
                file.readFully(tensor.position(), target);
                return bytes;
            }
            for (long window = 0; window < WINDOWS; window++) {
                long offset = (tensor.byteSize() - WINDOW_BYTES) * window / (WINDOWS - 1);
                file.readFully(tensor.position() + offset, target.asSlice(window * WINDOW_BYTES, WINDOW_BYTES));
            }
            return bytes;
        });
    }

    private static long fold(long digest, byte[] bytes) {
        var crc = new CRC32C();
        crc.update(bytes);
        return digest * 0x9E3779B97F4A7C15L + crc.getValue();
    }
}
