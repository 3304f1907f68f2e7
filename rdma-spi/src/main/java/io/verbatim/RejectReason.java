package io.verbatim;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** The reason for a rejection as it travels: UTF-8, perhaps padded with zeros. */
final class RejectReason {
    private RejectReason() {
    }

    /** Cuts between characters. */
    static byte[] encode(String reason, int maxBytes) {
        ByteBuffer bytes = ByteBuffer.allocate(maxBytes);
        StandardCharsets.UTF_8.newEncoder().onMalformedInput(CodingErrorAction.REPLACE)
                .encode(CharBuffer.wrap(reason), bytes, true);
        return Arrays.copyOf(bytes.array(), bytes.position());
    }

    /** The text goes into messages and logs, so a peer's control characters do not. */
    static String decode(byte[] data) {
        int end = data.length;
        while (end > 0 && data[end - 1] == 0) {
            end--;
        }
        return new String(data, 0, end, StandardCharsets.UTF_8).replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "?");
    }
}
