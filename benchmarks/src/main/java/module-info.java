import org.jspecify.annotations.NullMarked;

/** JMH benchmarks, and their comparison with native peers. Not published. */
@NullMarked module io.verbatim.benchmarks {
    requires static org.jspecify;
    requires com.fasterxml.jackson.databind;
    requires info.picocli;
    requires io.netty.buffer;
    requires io.netty.common;
    requires io.netty.transport.classes.epoll;
    requires io.verbatim.netty;
    requires io.verbatim.oracle;
    requires java.xml;
    requires jdk.management;
    requires jmh.core;
}
