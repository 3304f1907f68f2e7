import org.jspecify.annotations.NullMarked;

/** The provider {@code sim}: the software adapter, used directly. */
@NullMarked module io.verbatim.sim {
    requires static org.jspecify;
    requires io.verbatim;
    requires io.verbatim.softnic;

    provides io.verbatim.spi.Provider with io.verbatim.sim.SimProvider;
}
