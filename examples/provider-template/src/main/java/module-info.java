import org.jspecify.annotations.NullMarked;

/** A provider for the made-up Acme adapter. */
@NullMarked module com.example.acme {
    requires static org.jspecify;
    requires static io.verbatim.conformance;
    requires transitive io.verbatim;
    requires io.verbatim.softnic;
    requires io.verbatim.uverbs;

    exports com.example.acme;

    opens com.example.acme.cases to io.verbatim.conformance;

    provides io.verbatim.spi.Provider with com.example.acme.AcmeProvider;
}
