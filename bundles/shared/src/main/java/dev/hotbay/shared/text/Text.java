package dev.hotbay.shared.text;

import java.util.HexFormat;

/** Makes untrusted text, such as a tensor's name, safe to print. */
public final class Text {
    private static final int ZERO_WIDTH_NON_JOINER = 0x200C;
    private static final int ZERO_WIDTH_JOINER = 0x200D;

    private Text() {}

    /**
     * Returns the text on one line, with everything that a terminal would obey or hide written as a Java escape:
     * control characters, line breaks, direction overrides and broken surrogates. Letters of any script and
     * backslashes stay as they are, so a second pass changes nothing.
     */
    public static String printable(String text) {
        int plain = 0;
        while (plain < text.length() && text.charAt(plain) >= ' ' && text.charAt(plain) <= '~') {
            plain++;
        }
        return plain == text.length() ? text : escaped(text);
    }

    /** Returns the text, {@linkplain #printable printable}, cut after {@code limit} characters with "...". */
    public static String printable(String text, int limit) {
        if (text.codePointCount(0, text.length()) <= limit) {
            return printable(text);
        }
        return printable(text.substring(0, text.offsetByCodePoints(0, limit))) + "...";
    }

    private static String escaped(String text) {
        var shown = new StringBuilder(text.length());
        for (int at = 0; at < text.length(); ) {
            int codePoint = text.codePointAt(at);
            if (isInert(codePoint)) {
                shown.appendCodePoint(codePoint);
            } else {
                for (char unit : Character.toChars(codePoint)) {
                    shown.append(escape(unit));
                }
            }
            at += Character.charCount(codePoint);
        }
        return shown.toString();
    }

    private static boolean isInert(int codePoint) {
        return switch (Character.getType(codePoint)) {
            case Character.CONTROL, Character.SURROGATE, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR ->
                false;
            // The two joiners are part of ordinary spelling in Persian, in Indic scripts and in emoji.
            case Character.FORMAT -> codePoint == ZERO_WIDTH_JOINER || codePoint == ZERO_WIDTH_NON_JOINER;
            default -> true;
        };
    }

    private static String escape(char unit) {
        return switch (unit) {
            case '\n' -> "\\n";
            case '\r' -> "\\r";
            case '\t' -> "\\t";
            default -> "\\u" + HexFormat.of().toHexDigits(unit);
        };
    }
}
