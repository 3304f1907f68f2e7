import org.jspecify.annotations.NullMarked;

/** The kernel boundary of a user-space RDMA driver, its Linux side, and what all such drivers share. */
@NullMarked module io.verbatim.uverbs {
    requires static org.jspecify;
    requires transitive io.verbatim;
    requires org.slf4j;

    exports io.verbatim.uverbs;
    exports io.verbatim.uverbs.driver;
    exports io.verbatim.uverbs.layout;
}
