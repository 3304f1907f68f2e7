import org.jspecify.annotations.NullMarked;

/** Driver and device model for QLogic FastLinQ, on RoCE and iWARP. */
@NullMarked module io.verbatim.qed {
    requires static org.jspecify;
    requires io.verbatim;
    requires io.verbatim.softnic;
    requires io.verbatim.uverbs;

    provides io.verbatim.spi.Provider with io.verbatim.qed.QedProvider;
}
