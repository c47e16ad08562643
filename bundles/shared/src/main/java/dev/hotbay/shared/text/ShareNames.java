package dev.hotbay.shared.text;

/** The names under which weights are shared. One is part of a socket's address, which is short. */
public final class ShareNames {
    /** The regular expression of a name. */
    public static final String FORM = "[A-Za-z0-9][A-Za-z0-9._-]{0,63}";

    private ShareNames() {}

    /** Throws {@link IllegalArgumentException} for anything else. */
    public static void check(String name) {
        if (!name.matches(FORM)) {
            throw new IllegalArgumentException("\"" + Text.printable(name, 80) + "\" cannot name shared weights. Use 1"
                    + " to 64 ASCII letters, digits, '.', '_' and '-', and begin with a letter or a digit.");
        }
    }
}
