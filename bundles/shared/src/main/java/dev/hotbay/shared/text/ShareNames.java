package dev.hotbay.shared.text;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/** The names under which weights are shared. One is part of a socket's address, which is short. */
public final class ShareNames {
    /** The regular expression of a name. */
    private static final String FORM = "[A-Za-z0-9][A-Za-z0-9._-]{0,63}";

    /** The purpose of the user's private folder in which each offer has a socket, {@code NAME@TAG}. */
    public static final String FOLDER = "share";

    private static final Pattern SOCKET = Pattern.compile(FORM + "@[A-Za-z0-9_]{1,16}");

    private ShareNames() {}

    /** Throws {@link IllegalArgumentException} for anything else. */
    public static void check(String name) {
        if (!name.matches(FORM)) {
            throw new IllegalArgumentException("\"" + Text.printable(name, 80) + "\" cannot name shared weights. Use 1"
                    + " to 64 ASCII letters, digits, '.', '_' and '-', and begin with a letter or a digit.");
        }
    }

    /** The sockets in the folder of offers, in order. Their holders may have died. */
    public static List<String> socketsIn(Path folder) {
        List<String> sockets = new ArrayList<>();
        for (String file : Objects.requireNonNullElse(folder.toFile().list(), new String[0])) {
            if (SOCKET.matcher(file).matches()) {
                sockets.add(file);
            }
        }
        sockets.sort(null);
        return sockets;
    }

    /** The name that a socket offers. */
    public static String nameOf(String socket) {
        return socket.substring(0, socket.indexOf('@'));
    }
}
