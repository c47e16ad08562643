package dev.hotbay.safetensors.internal.folder;

import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The name of one of a numbered set of files. A variant stands before the number, as in {@code
 * model.fp16-00001-of-00002.safetensors}, or, as older versions of diffusers wrote it, behind it.
 *
 * @param prefix what precedes the number, with its separator
 * @param suffix what follows the number, up to the file's extension
 */
public record ShardName(String prefix, int number, int digits, String suffix, int total, String variant) {
    /** With underscores only a padded number counts, as "epoch_3_of_10" is a whole model. */
    private static final Pattern NUMBERED =
            Pattern.compile("(?is)(.*[-_.]|)(\\d{1,6})((?:-of-|_of_(?=00))(\\d{1,6})(\\..+|))\\.safetensors");

    /** Returns null for a file that is not numbered. */
    public static @Nullable ShardName of(Path file) {
        Matcher name = NUMBERED.matcher(String.valueOf(file.getFileName()));
        return name.matches()
                ? new ShardName(
                        name.group(1),
                        Integer.parseInt(name.group(2)),
                        name.group(2).length(),
                        name.group(3),
                        Integer.parseInt(name.group(4)),
                        name.group(5))
                : null;
    }

    /** The same for all the files of one set. */
    String set() {
        return prefix + "*" + suffix + ModelFolder.EXTENSION;
    }

    /** What the set would be called if it were one file, less the extension. */
    String stem() {
        return prefix.substring(0, Math.max(0, prefix.length() - 1)) + variant;
    }

    String sibling(int other) {
        return prefix + String.format(Locale.ROOT, "%0" + digits + "d", other) + suffix + ModelFolder.EXTENSION;
    }
}
