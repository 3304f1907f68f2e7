import org.jspecify.annotations.NullMarked;

/** Driver and device model for ConnectX to ConnectX-3 Pro. */
@NullMarked module io.verbatim.mlx4 {
    requires static org.jspecify;
    requires io.verbatim;
    requires io.verbatim.softnic;
    requires io.verbatim.uverbs;
    requires org.slf4j;

    provides io.verbatim.spi.Provider with io.verbatim.mlx4.Mlx4Provider;
}
