package io.verbatim.oracle.judge;

import io.verbatim.oracle.kernel.StandIn;
import io.verbatim.oracle.kernel.Vendor;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Compares a Java driver's trace with the stock driver's. Every line must be the same, in the same order, except that:
 * <ul>
 * <li>a {@code wc} line is compared on the fields that verbs defines for it;
 * <li>where the stock driver refuses a request, ours need only refuse the same one, and may later write
 * its {@link Leftovers};
 * <li>{@link Vendor#corrected} removes the stock driver's known defects.
 * </ul>
 */
public final class Comparison {
    private static final String NOTHING = "(nothing more)";
    private static final int CONTEXT_LINES = 3;

    private final Vendor vendor;
    private final DefinedFields defined;
    private final Leftovers leftovers = new Leftovers();

    private Comparison(StandIn device) {
        vendor = device.newVendor();
        defined = new DefinedFields(device.isEthernet());
    }

    /** Describes the first difference, if there is one. */
    public static Optional<String> firstDifference(StandIn device, List<String> stockTrace, List<String> ourTrace) {
        Comparison comparison = new Comparison(device);
        List<Step> stock = Step.split(stockTrace.stream().filter(line -> !comparison.vendor.isLogLine(line)).toList());
        List<Step> ours = Step.split(ourTrace);
        for (int i = 0; i < Math.max(stock.size(), ours.size()); i++) {
            String expected = i < stock.size() ? stock.get(i).command() : NOTHING;
            String actual = i < ours.size() ? ours.get(i).command() : NOTHING;
            Optional<String> difference = expected.equals(actual)
                    ? comparison.compare(stock.get(i), ours.get(i))
                    : Optional.of("The traces part at step " + i + ":\n" + pair(expected, actual));
            if (difference.isPresent()) {
                return difference;
            }
        }
        return Optional.empty();
    }

    private Optional<String> compare(Step stock, Step ours) {
        defined.noteQueuePairs(stock);
        String heading = "Step " + stock.number() + ": " + stock.command() + "\n";
        if (stock.hasRefusal()) {
            leftovers.note(stock, ours);
            return stock.refusals().equals(ours.refusals())
                    ? Optional.empty()
                    : Optional.of(heading + pair(stock.refusals().toString(), ours.refusals().toString()));
        }
        return compareLines(heading, stock.with(vendor.corrected(stock.command(), stock.lines(), ours.lines())),
                leftovers.removeFrom(ours, stock));
    }

    private Optional<String> compareLines(String heading, Step stock, Step ours) {
        for (int i = 0; i < Math.max(stock.lines().size(), ours.lines().size()); i++) {
            String actual = line(ours, i);
            String expected = vendor.corrected(line(stock, i), actual);
            if (Step.kind(expected).equals("wc") && Step.kind(actual).equals("wc")) {
                actual = defined.project(actual, expected);
                expected = defined.project(expected, expected);
            }
            if (!expected.equals(actual)) {
                return Optional.of(heading + around("  same:  ", stock, i - CONTEXT_LINES, i) + pair(expected, actual)
                        + around("  stock then: ", stock, i + 1, i + 1 + CONTEXT_LINES)
                        + around("  ours then:  ", ours, i + 1, i + 1 + CONTEXT_LINES));
            }
        }
        return Optional.empty();
    }

    private static String line(Step step, int index) {
        return index < step.lines().size() ? step.lines().get(index) : NOTHING;
    }

    private static String around(String label, Step step, int from, int to) {
        return step.lines().stream().limit(to).skip(Math.max(0, from)).map(line -> label + line + "\n")
                .collect(Collectors.joining());
    }

    private static String pair(String expected, String actual) {
        int column = Arrays.mismatch(expected.toCharArray(), actual.toCharArray());
        return "  stock: " + expected + "\n  ours:  " + actual + "\n         " + " ".repeat(column) + "^\n";
    }
}
