package io.verbatim.conformance;

import io.verbatim.Configuration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The shell command that runs one case again. */
final class RerunCommand {
    private static final Pattern PLAIN_WORD = Pattern.compile("[\\w.,:=/%+@-]+");

    private RerunCommand() {
    }

    static String of(Setup setup, String provider, String caseName) {
        List<String> words = new ArrayList<>(List.of("./verbatim", "conformance", "--provider", provider));
        List<String> near = assignments(setup.configuration(), Set.of("provider", "verbatim.provider"));
        near.forEach(assignment -> words.addAll(List.of("--set", assignment)));
        if (setup.peer() != null) {
            List<String> far = new ArrayList<>(assignments(setup.peer(), Set.of()));
            far.removeAll(near);
            if (far.isEmpty()) {
                far.add("provider=" + provider);
            }
            far.forEach(assignment -> words.addAll(List.of("--peer", assignment)));
        }
        words.addAll(List.of("--only", caseName, "--seed", Long.toString(setup.seed())));
        return words.stream().map(RerunCommand::quote).collect(Collectors.joining(" "));
    }

    /** The weakest first, so that the right one wins where a key is spelled in two ways. */
    private static List<String> assignments(Configuration configuration, Set<String> leftOut) {
        Set<String> seen = new HashSet<>(leftOut);
        return configuration.entries().stream().filter(entry -> seen.add(entry.key().toLowerCase(Locale.ROOT)))
                .map(entry -> entry.key() + "=" + entry.value()).toList().reversed();
    }

    private static String quote(String word) {
        return PLAIN_WORD.matcher(word).matches() ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
