package io.verbatim.config;

import io.verbatim.Configuration.Entry;
import io.verbatim.VerbsException;
import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.IntStream;

/** The messages about a wrong configuration. */
public final class Problems {
    /** Two swapped letters are two edits. */
    private static final int TYPO_EDITS = 2;

    private Problems() {
    }

    public static VerbsException of(String message) {
        return new VerbsException(VerbsException.Reason.CONFIGURATION, message);
    }

    public static VerbsException invalidValue(Entry entry, String key, String validValues) {
        String problem = entry.value().isEmpty() ? "No value" : "Invalid value '" + entry.value() + "'";
        return of("%s for %s (from %s). Valid values: %s.".formatted(problem, key, entry.origin(), validValues));
    }

    public static VerbsException unknownKey(Entry entry, Collection<String> validKeys) {
        String help = nearest(entry.key(), validKeys).map(key -> "Did you mean " + key + "?")
                .orElseGet(() -> "Valid keys: " + String.join(", ", validKeys) + ".");
        return of("Unknown key '%s' (from %s). %s".formatted(entry.key(), entry.origin(), help));
    }

    /** The key of which {@code written} looks like a misspelling. */
    public static Optional<String> nearest(String written, Collection<String> keys) {
        String folded = Keys.fold(Keys.hasPrefix(written) ? written : Keys.PREFIX + written);
        return keys.stream().filter(key -> edits(folded, Keys.fold(key)) <= TYPO_EDITS)
                .min(Comparator.comparingInt(key -> edits(folded, Keys.fold(key))));
    }

    /** The Levenshtein distance. */
    private static int edits(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < to.length(); j++) {
                int replace = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(replace, Math.min(row[j], row[j + 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
