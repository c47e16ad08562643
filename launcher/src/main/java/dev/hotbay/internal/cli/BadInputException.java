package dev.hotbay.internal.cli;

import java.nio.file.Files;
import java.nio.file.Path;

/** Something that the user gave is wrong. It ends the command with status 2. */
final class BadInputException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    BadInputException(String message) {
        super(message);
    }

    BadInputException(Exception cause) {
        super(cause.getMessage(), cause);
    }

    static void requireFile(Path file) {
        if (!Files.isRegularFile(file)) {
            throw new BadInputException(file + (Files.exists(file) ? " is not a file." : ": no such file."));
        }
        if (!Files.isReadable(file)) {
            throw new BadInputException(file + ": permission denied.");
        }
    }
}
