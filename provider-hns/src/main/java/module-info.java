import org.jspecify.annotations.NullMarked;

/** Driver and device model for HiSilicon HIP08 and HIP09. */
@NullMarked module io.verbatim.hns {
    requires static org.jspecify;
    requires io.verbatim;
    requires io.verbatim.softnic;
    requires io.verbatim.uverbs;
    requires org.slf4j;

    provides io.verbatim.spi.Provider with io.verbatim.hns.HnsProvider;
}
