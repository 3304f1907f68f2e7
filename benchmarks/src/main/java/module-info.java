import org.jspecify.annotations.NullMarked;

/** JMH benchmarks, and their comparison with native peers. Not published. */
@NullMarked module io.verbatim.benchmarks {
    requires static org.jspecify;
    requires com.fasterxml.jackson.databind;
    requires info.picocli;
    requires io.verbatim.oracle;
    requires java.xml;
    requires jdk.management;
    requires jmh.core;
}
