package io.verbatim.config;

import java.util.regex.Pattern;

/** Removes what editors and shells leave around a value. */
public final class Text {
    /** Category Z has the no-break space; Cf has the byte order mark and the zero-width characters. */
    static final String BLANK = "[\\s\\p{Z}\\p{Cf}]";

    private static final Pattern BLANK_CHARACTER = Pattern.compile(BLANK);
    private static final String DOUBLE_QUOTES = "\"“”„";
    private static final String SINGLE_QUOTES = "'‘’";

    private Text() {
    }

    public static String trim(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && isBlank(text.charAt(start))) {
            start++;
        }
        while (start < end && isBlank(text.charAt(end - 1))) {
            end--;
        }
        return text.substring(start, end);
    }

    /** The text without surrounding blanks and without one pair of surrounding quotes. */
    public static String unquote(String text) {
        String trimmed = trim(text);
        boolean quoted = startsWithQuote(trimmed) && closingQuote(trimmed) == trimmed.length() - 1;
        return quoted ? trim(trimmed.substring(1, trimmed.length() - 1)) : trimmed;
    }

    static boolean isBlank(char character) {
        return BLANK_CHARACTER.matcher(String.valueOf(character)).matches();
    }

    static boolean startsWithQuote(String text) {
        return !text.isEmpty() && (DOUBLE_QUOTES + SINGLE_QUOTES).indexOf(text.charAt(0)) >= 0;
    }

    /** Where the quote that opens {@code text} is closed, or -1. */
    static int closingQuote(String text) {
        String kind = DOUBLE_QUOTES.indexOf(text.charAt(0)) >= 0 ? DOUBLE_QUOTES : SINGLE_QUOTES;
        for (int at = 1; at < text.length(); at++) {
            if (kind.indexOf(text.charAt(at)) >= 0) {
                return at;
            }
        }
        return -1;
    }
}
