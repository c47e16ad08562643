package dev.hotbay.safetensors.internal.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Names the files that people mistake for a checkpoint. It is asked only once parsing has failed. */
final class ForeignFormats {
    static final int SIGNATURE_BYTES = 512;

    private ForeignFormats() {}

    /** What the file is and what to do about it, or null if that is not evident from its first bytes. */
    static @Nullable String identify(byte[] start) {
        String text = new String(start, ISO_8859_1);
        // The length of a real header may begin like anything, but it ends in zeros and a brace follows.
        if (text.startsWith("\0\0\0\0{", Integer.BYTES)) {
            return null;
        }
        for (Signature signature : Signature.ALL) {
            if (signature.pattern().matcher(text).lookingAt()) {
                return "it is " + signature.verdict();
            }
        }
        return null;
    }

    private record Signature(Pattern pattern, String verdict) {
        private static final String LEAD = "(\\xEF\\xBB\\xBF)?\\s*";
        private static final String CONVERT = ". Convert it to safetensors";
        private static final String UNPACK = ". Unpack it first";

        static final List<Signature> ALL = List.of(
                of(LEAD + "version https?://(git-lfs|hawser)", "a Git LFS pointer, not the data. Run git lfs pull"),
                of("/annex/objects/", "a git-annex pointer, not the data. Run git annex get"),
                of("GGUF", "a GGUF file" + CONVERT),
                of("PK(\\x03\\x04|\\x05\\x06)", "a zip archive, as torch.save and numpy.savez write" + CONVERT),
                of("\\x80[\\x02-\\x05]|\\(dp[01]\\n", "a Python pickle, which Hotbay never runs" + CONVERT),
                of("\\x93NUMPY", "a NumPy .npy file" + CONVERT),
                of("\\x89HDF", "an HDF5 file" + CONVERT),
                of("\\x1F\\x8B", "compressed with gzip" + UNPACK),
                of("\\x28\\xB5\\x2F\\xFD", "compressed with Zstandard" + UNPACK),
                of("(?s).{257}ustar", "a tar archive" + UNPACK),
                of(
                        LEAD + "(?i)<(!doctype|html|head|body|!--)",
                        "an HTML page, probably saved in place of the download. Fetch the raw file"),
                of(LEAD + "<\\?xml", "an XML document, probably a server's error. Download the file again"),
                of(
                        LEAD + "\\{\\s*\"",
                        "JSON text, not a safetensors file. If it is an index, give it a name that ends in .json"),
                of("\\x00{16}", "all zeros at its start, as an unfinished download is. Download it again"));

        private static Signature of(String regex, String verdict) {
            return new Signature(Pattern.compile(regex), verdict);
        }
    }
}
