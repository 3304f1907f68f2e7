import org.jspecify.annotations.NullMarked;

/** RDMA verbs for the JVM: the API for applications and the SPI for providers. */
@NullMarked module io.verbatim {
    requires static org.jspecify;
    requires static com.google.guice;
    requires static jakarta.inject;
    requires static java.management;
    requires static jdk.jfr;
    requires org.slf4j;

    exports io.verbatim;
    exports io.verbatim.guice;
    exports io.verbatim.spi;
    exports io.verbatim.spi.linux;
    exports io.verbatim.internal to io.verbatim.uverbs, io.verbatim.softnic, io.verbatim.ibverbs;

    uses io.verbatim.spi.Provider;
}
