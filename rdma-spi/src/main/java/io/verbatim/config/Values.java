package io.verbatim.config;

import java.math.BigInteger;
import java.net.InetAddress;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** Parsers of single values. Each gives nothing for text that is invalid or has more than one reading. */
public final class Values {
    private static final Pattern DECIMAL = Pattern.compile("[+-]?[0-9]+");
    private static final Pattern HEXADECIMAL = Pattern.compile("0[xX][0-9a-fA-F]+");
    private static final Pattern FRACTION = Pattern.compile("([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([eE][+-]?[0-9]+)?");
    /** Java reads 10.1 as 10.0.0.1, and 010 as ten where C reads eight. */
    private static final Pattern FULL_IPV4 = Pattern.compile("((0|[1-9][0-9]*)\\.){3}(0|[1-9][0-9]*)");
    private static final int HEXADECIMAL_RADIX = 16;
    private static final double PERCENT = 100;

    private Values() {
    }

    public static Optional<Long> integer(String text, long min, long max) {
        BigInteger number;
        if (DECIMAL.matcher(text).matches()) {
            number = new BigInteger(text);
        } else if (HEXADECIMAL.matcher(text).matches()) {
            number = new BigInteger(text.substring("0x".length()), HEXADECIMAL_RADIX);
        } else {
            return Optional.empty();
        }
        return Optional.of(number).filter(value -> value.bitLength() < Long.SIZE).map(BigInteger::longValue)
                .filter(value -> min <= value && value <= max);
    }

    public static Optional<Double> fraction(String text) {
        boolean percent = text.endsWith("%");
        return Optional.of(percent ? Text.trim(text.substring(0, text.length() - 1)) : text)
                .filter(FRACTION.asMatchPredicate())
                .map(number -> Double.parseDouble(number) / (percent ? PERCENT : 1))
                .filter(value -> value <= 1);
    }

    public static Optional<Boolean> flag(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on", "1" -> Optional.of(true);
            case "false", "no", "off", "0" -> Optional.of(false);
            default -> Optional.empty();
        };
    }

    /** Takes literals only, so that reading a configuration never waits for a name server. */
    public static Optional<InetAddress> address(String text) {
        if (!text.contains(":") && !FULL_IPV4.matcher(text).matches()) {
            return Optional.empty();
        }
        try {
            return Optional.of(InetAddress.ofLiteral(text));
        } catch (IllegalArgumentException notAnAddress) {
            return Optional.empty();
        }
    }
}
