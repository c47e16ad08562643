package dev.hotbay.safetensors.internal.format;

import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.shared.text.Text;
import java.nio.file.Path;

/** What is wrong with some input, before it is known which file to blame. */
public final class Malformed extends RuntimeException {
    private static final int SHOWN_CHARACTERS = 120;

    Malformed(String cause) {
        super(cause, null, false, false);
    }

    static Malformed tensor(String name, String fault) {
        return new Malformed("tensor " + quote(name) + " " + fault);
    }

    static Malformed truncated(String part, long declared, long present) {
        return new Malformed("it is truncated, with " + (declared - present) + " bytes missing (" + part
                + " should have " + declared + ", and has " + present + "). Download or copy it again");
    }

    CheckpointException in(Path file) {
        return refusal(file, String.valueOf(getMessage()));
    }

    /** The one wording of every refused checkpoint. The cause is a sentence that lacks its last full stop. */
    public static CheckpointException refusal(Path file, String cause) {
        return new CheckpointException(Text.printable("Cannot load " + file + ": " + cause + "."));
    }

    /** Text from a file, made short and harmless for a message. */
    public static String quote(String text) {
        return '"' + Text.printable(text, SHOWN_CHARACTERS) + '"';
    }
}
