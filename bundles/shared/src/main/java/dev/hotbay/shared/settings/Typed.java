package dev.hotbay.shared.settings;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.regex.Pattern;

/** Undoes what editors and properties readers do to the words that someone typed into a {@code .cfg} file. */
final class Typed {
    private static final String OPENING_QUOTES = "\"'“‘";
    private static final String CLOSING_QUOTES = "\"'”’";
    private static final char BYTE_ORDER_MARK = 0xFEFF;
    private static final char ZERO_WIDTH_SPACE = 0x200B;
    private static final char UNDECODABLE = 0xFFFD;

    /** The byte-order mark, a separator that a zero byte has made part of the value, and the zero bytes. */
    private static final Pattern UTF_16_REMAINS =
            Pattern.compile("(?s)^(\\x00*(ÿþ|þÿ)|(?=.*\\x00)[\\x00- \\h]*=)|\\x00");

    private Typed() {}

    /** The text without its byte-order mark, surrounding blanks and one pair of surrounding quotes. */
    static String clean(String raw) {
        String text = trim(repairEncoding(raw));
        int quote = text.length() < 2 ? -1 : OPENING_QUOTES.indexOf(text.charAt(0));
        if (quote >= 0 && text.charAt(text.length() - 1) == CLOSING_QUOTES.charAt(quote)) {
            return trim(text.substring(1, text.length() - 1));
        }
        return text;
    }

    /** The text up to a trailing {@code # comment}, for values that cannot hold that sign. */
    static String withoutComment(String text) {
        int comment = text.indexOf('#');
        return comment < 0 ? text : clean(text.substring(0, comment));
    }

    /** Properties files are read as Latin-1 whatever they were saved as, so UTF-8 and UTF-16 arrive garbled. */
    private static String repairEncoding(String raw) {
        String text = UTF_16_REMAINS.matcher(raw).replaceAll("");
        String utf8 = new String(text.getBytes(ISO_8859_1), UTF_8);
        boolean garbled = text.equals(raw.replace("\0", ""))
                && ISO_8859_1.newEncoder().canEncode(text)
                && utf8.indexOf(UNDECODABLE) < 0;
        return garbled ? utf8 : text;
    }

    private static String trim(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && isBlank(text.charAt(start))) {
            start++;
        }
        while (end > start && isBlank(text.charAt(end - 1))) {
            end--;
        }
        return text.substring(start, end);
    }

    private static boolean isBlank(char c) {
        return c <= ' ' || Character.isSpaceChar(c) || c == BYTE_ORDER_MARK || c == ZERO_WIDTH_SPACE;
    }
}
