import org.jspecify.annotations.NullMarked;

/** A pure-Java driver for Linux's soft RoCE. */
@NullMarked module io.verbatim.rxe {
    requires static org.jspecify;
    requires io.verbatim.uverbs;

    provides io.verbatim.spi.Provider with io.verbatim.rxe.RxeProvider;
}
