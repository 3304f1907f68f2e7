package io.verbatim;

import io.verbatim.config.Assignment;
import io.verbatim.config.Keys;
import io.verbatim.config.Problems;
import io.verbatim.config.Sources;
import io.verbatim.config.Text;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Keys and values that choose and tune a provider, each with its origin. Immutable. Keys and values are checked when
 * {@link Rdma} uses them, since the providers say which exist.
 *
 * {@snippet :
 * Configuration configuration = Configuration.load().with("backend", "emulated");
 * }
 */
public final class Configuration {
    private static final Configuration EMPTY = new Configuration(List.of());

    private final List<Entry> entries;

    private Configuration(List<Entry> entries) {
        this.entries = entries;
    }

    /** A configuration that ignores the process's surroundings, as a test wants. */
    public static Configuration empty() {
        return EMPTY;
    }

    /**
     * Reads, strongest first: system properties, the environment, the file that {@code verbatim.config} names, and
     * {@code verbatim.properties} on the class path.
     *
     * @throws VerbsException {@code CONFIGURATION} if a file cannot be read, or a source gives one key two values
     */
    public static Configuration load() {
        return load(System.getProperties(), System.getenv(), applicationLoader());
    }

    static Configuration load(Properties properties, Map<String, String> environment, ClassLoader loader) {
        Map<String, String> system = new HashMap<>();
        properties.stringPropertyNames().forEach(name -> system.put(name, properties.getProperty(name, "")));
        List<Assignment> variables = Stream.concat(Sources.variables(system, Sources.SYSTEM_PROPERTY).stream(),
                Sources.variables(environment, Sources.ENVIRONMENT).stream()).toList();
        Predicate<Assignment> namesFile = variable -> Keys.same(variable.key(), Keys.CONFIG);
        return EMPTY.under(Sources.resource(loader))
                .under(variables.stream().filter(namesFile).findFirst().map(Sources::namedFile).orElse(List.of()))
                .under(variables.stream().filter(namesFile.negate()).toList());
    }

    static ClassLoader applicationLoader() {
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        return loader != null
                ? loader
                : Objects.requireNonNullElse(Configuration.class.getClassLoader(), ClassLoader.getSystemClassLoader());
    }

    /** A copy in which the key has this value. The key may leave out {@code verbatim.} and the provider's name. */
    public Configuration with(String key, String value) {
        return with(key, value, "Configuration.with");
    }

    /** Like {@link #with(String, String)}; messages say that the value came from {@code origin}, such as "--set". */
    public Configuration with(String key, String value, String origin) {
        Assignment assignment = new Assignment(Text.trim(key), Text.unquote(value), Objects.requireNonNull(origin));
        if (assignment.key().isEmpty()) {
            throw Problems.of("The value '%s' (from %s) has no key.".formatted(value, origin));
        }
        return under(Keys.means(assignment.key(), Keys.CONFIG, "")
                ? Sources.namedFile(assignment)
                : List.of(assignment));
    }

    /** A copy in which the file's keys have the file's values. The file is read now. */
    public Configuration withFile(Path file) {
        return under(Sources.file(file));
    }

    /** Every entry, strongest first, those that a stronger one overrides included. */
    public List<Entry> entries() {
        return entries;
    }

    /** The strongest entry for a key that belongs to no one provider. */
    Optional<Entry> find(String key) {
        return entries.stream().filter(entry -> Keys.means(entry.key(), key, "")).findFirst();
    }

    Configuration keeping(Predicate<Entry> kept) {
        return new Configuration(entries.stream().filter(kept).toList());
    }

    private Configuration under(List<Assignment> stronger) {
        return new Configuration(Stream.concat(stronger.stream().map(Entry::new), entries.stream()).toList());
    }

    @Override
    public String toString() {
        return entries.toString();
    }

    /** One key and value. */
    public static final class Entry {
        private final Assignment assignment;

        private Entry(Assignment assignment) {
            this.assignment = assignment;
        }

        /** The key as it was spelled. */
        public String key() {
            return assignment.key();
        }

        public String value() {
            return assignment.value();
        }

        /** Where it came from, for people: "app.properties, line 3". */
        public String origin() {
            return assignment.origin();
        }

        @Override
        public String toString() {
            return key() + "=" + value() + " (from " + origin() + ")";
        }
    }
}
