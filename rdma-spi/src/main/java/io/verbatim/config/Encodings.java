package io.verbatim.config;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_32BE;
import static java.nio.charset.StandardCharsets.UTF_32LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.List;

/** Tells a file's Unicode encoding from its bytes. */
final class Encodings {
    /** What stands for bytes that are not valid in the encoding. */
    static final char UNDECODABLE = '\uFFFD';

    private static final String BYTE_ORDER_MARK = "\uFEFF";
    /** UTF-32LE comes first because its mark begins with that of UTF-16LE. */
    private static final List<Charset> WIDE = List.of(UTF_32LE, UTF_32BE, UTF_16LE, UTF_16BE);

    private Encodings() {
    }

    /** The text, with its byte order mark if it has one. */
    static String decode(byte[] bytes) {
        for (Charset charset : WIDE) {
            byte[] mark = BYTE_ORDER_MARK.getBytes(charset);
            if (Arrays.equals(mark, Arrays.copyOf(bytes, mark.length))) {
                return new String(bytes, charset);
            }
        }
        String narrow = new String(bytes, UTF_8);
        if (narrow.indexOf('\0') < 0) {
            return narrow;
        }
        // A key or a comment begins with an ASCII character, which only the right byte order shows.
        return WIDE.stream().map(charset -> new String(bytes, charset))
                .filter(text -> text.indexOf('\0') < 0 && text.charAt(0) <= Byte.MAX_VALUE).findFirst().orElse(narrow);
    }
}
