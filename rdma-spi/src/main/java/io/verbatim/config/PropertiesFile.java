package io.verbatim.config;

import io.verbatim.VerbsException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses a properties file. {@link java.util.Properties} would not do: it gives no line numbers, keeps the last of two
 * conflicting lines, takes a byte order mark for part of a key, and reads {@code C:\temp} with a tab in it.
 */
final class PropertiesFile {
    private static final Pattern COMMENT_LINE = Pattern.compile("[#!;]|//");
    private static final Pattern TRAILING_COMMENT =
            Pattern.compile("(^|" + Text.BLANK + ")([#;]|//" + Text.BLANK + ")");
    private static final Pattern KEY = Pattern.compile(
            "(?:export[ \\t]+)?([\"']?)(?<key>[\\w.-]+)\\1(?:%1$s*+[=:]|%1$s|$)".formatted(Text.BLANK));
    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:u(?<code>\\p{XDigit}{4})|(?<plain>[\\\\:=#! ]))?");
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}&&[^\\t]]");
    /** DOS tools end a file with Ctrl-Z. */
    private static final Pattern END_OF_FILE_MARK = Pattern.compile("\\x1A\\s*+\\z");

    private PropertiesFile() {
    }

    static List<Assignment> parse(byte[] content, String name) {
        String text = END_OF_FILE_MARK.matcher(Encodings.decode(content)).replaceFirst("");
        List<String> lines = Pattern.compile("\\R").splitAsStream(text).map(Text::trim).toList();
        List<Assignment> assignments = new ArrayList<>();
        int next = 0;
        while (next < lines.size()) {
            StringBuilder line = new StringBuilder(lines.get(next++));
            String origin = name + ", line " + next;
            if (line.isEmpty() || COMMENT_LINE.matcher(line).lookingAt()) {
                continue;
            }
            while (isContinued(line) && next < lines.size()) {
                line.setLength(line.length() - 1);
                line.append(lines.get(next++));
            }
            assignments.add(assignment(line.toString(), origin));
        }
        return assignments;
    }

    private static boolean isContinued(CharSequence line) {
        int end = line.length();
        while (end > 0 && line.charAt(end - 1) == '\\') {
            end--;
        }
        return (line.length() - end) % 2 == 1;
    }

    private static Assignment assignment(String line, String origin) {
        if (line.indexOf(Encodings.UNDECODABLE) >= 0 || CONTROL.matcher(line).find()) {
            throw unreadable(origin, "it is not text in UTF-8 or UTF-16. Save the file as plain text in UTF-8");
        }
        Matcher start = KEY.matcher(line);
        if (!start.lookingAt()) {
            throw unreadable(origin, "expected key=value, such as verbatim.backend=emulated, or a # comment");
        }
        String key = start.group("key");
        if (!Keys.hasPrefix(key)) {
            throw unreadable(origin, "the key '%s' does not begin with '%s', as each key in a file must"
                    .formatted(key, Keys.PREFIX));
        }
        if (Keys.same(key, Keys.CONFIG)) {
            throw unreadable(origin, "one file cannot name another. Set " + Keys.CONFIG + " as a system property");
        }
        String value = Text.trim(line.substring(start.end()));
        return new Assignment(key, Text.startsWithQuote(value) ? quoted(value, origin) : bare(value, origin), origin);
    }

    private static String quoted(String value, String origin) {
        int end = Text.closingQuote(value);
        if (end < 0) {
            throw unreadable(origin, "the quote in " + value + " is not closed");
        }
        String rest = Text.trim(value.substring(end + 1));
        if (!rest.isEmpty() && !COMMENT_LINE.matcher(rest).lookingAt()) {
            throw unreadable(origin, "'" + rest + "' follows the closing quote. Remove it, or put # before it");
        }
        return Text.trim(value.substring(1, end));
    }

    private static String bare(String value, String origin) {
        Matcher comment = TRAILING_COMMENT.matcher(value);
        String kept = Text.trim(comment.find() ? value.substring(0, comment.start()) : value);
        if (kept.startsWith("=") || (Keys.fold(kept).contains(Keys.PREFIX) && kept.contains("="))) {
            throw unreadable(origin, "'" + kept + "' has a second '='. Write one key=value a line, or quote the value");
        }
        return ESCAPE.matcher(kept).replaceAll(escape -> {
            String code = escape.group("code");
            String plain = code == null ? escape.group("plain") : Character.toString(HexFormat.fromHexDigits(code));
            if (plain == null) {
                throw unreadable(origin, "a backslash in '" + kept + "' is ambiguous. Double it, or quote the value");
            }
            return Matcher.quoteReplacement(plain);
        });
    }

    private static VerbsException unreadable(String origin, String why) {
        return Problems.of("Cannot read " + origin + ": " + why + ".");
    }
}
