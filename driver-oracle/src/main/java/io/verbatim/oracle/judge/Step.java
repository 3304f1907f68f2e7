package io.verbatim.oracle.judge;

import io.verbatim.oracle.text.Words;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * One line of a scenario and the lines that the comparison reads from its trace.
 *
 * @param number counts the scenario's lines from 1, blank ones left out; 0 is the opening of the device
 */
record Step(int number, String command, List<String> lines) {
    /** When a driver maps a page or looks up a neighbour is its own affair, and the device line only repeats input. */
    private static final Set<String> IGNORED = Set.of("device", "mmap", "neighbour");
    private static final String ECHO = "> ";

    static List<Step> split(List<String> trace) {
        List<Step> steps = new ArrayList<>(List.of(new Step(0, "(opening the device)", new ArrayList<>())));
        for (String line : trace) {
            if (line.startsWith(ECHO)) {
                steps.add(new Step(steps.size(), line.substring(ECHO.length()), new ArrayList<>()));
            } else if (!IGNORED.contains(kind(line))) {
                steps.getLast().lines.add(line);
            }
        }
        steps.forEach(Step::sortNeighbouringChanges);
        return steps;
    }

    Step with(List<String> otherLines) {
        return new Step(number, command, otherLines);
    }

    static String kind(String line) {
        int space = line.indexOf(' ');
        return space < 0 ? line : line.substring(0, space);
    }

    /** Whether the stock driver refused something. A poll's {@code rc} is a count, so a line that polls is trusted. */
    boolean hasRefusal() {
        return !refusals().isEmpty();
    }

    /** What was refused, without the error numbers, which the drivers do not agree on. */
    List<String> refusals() {
        boolean polls = Words.split(command, " ;").contains("poll");
        List<String> refusals = new ArrayList<>();
        for (String line : lines) {
            if (kind(line).equals("failed")) {
                refusals.add("failed");
            } else if (kind(line).equals("rc") && line.contains(" bad=")) {
                refusals.add("refused" + line.substring(line.indexOf(" bad=")));
            } else if (kind(line).equals("rc") && !polls && !line.equals("rc 0")) {
                refusals.add("refused");
            }
        }
        return refusals;
    }

    /** The order among neighbouring {@code mem} lines means nothing; their order against stores does. */
    private void sortNeighbouringChanges() {
        int from = 0;
        for (int to = 0; to <= lines.size(); to++) {
            if (to == lines.size() || !kind(lines.get(to)).equals("mem")) {
                Collections.sort(lines.subList(from, to));
                from = to + 1;
            }
        }
    }
}
