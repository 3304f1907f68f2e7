package io.verbatim.oracle.kernel;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A value of a device that the command line may replace.
 *
 * @param values the default, then the others that random scenarios try
 * @param variable the stock driver's environment variable that replaces the default, if there is one
 */
public record Knob(String name, List<Long> values, @Nullable String variable) {
    public static Knob of(String name, long... values) {
        return new Knob(name, Arrays.stream(values).boxed().toList(), null);
    }

    public Knob from(String environmentVariable) {
        return new Knob(name, values, environmentVariable);
    }
}
