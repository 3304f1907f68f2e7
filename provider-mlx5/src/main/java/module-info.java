import org.jspecify.annotations.NullMarked;

/** Driver and device model for ConnectX-4 and later. */
@NullMarked module io.verbatim.mlx5 {
    requires static org.jspecify;
    requires io.verbatim;
    requires io.verbatim.softnic;
    requires io.verbatim.uverbs;
    requires org.slf4j;

    provides io.verbatim.spi.Provider with io.verbatim.mlx5.Mlx5Provider;
}
