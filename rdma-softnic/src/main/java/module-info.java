import org.jspecify.annotations.NullMarked;

/** A software adapter, and an emulated kernel that puts a vendor's device model in front of it. */
@NullMarked module io.verbatim.softnic {
    requires static org.jspecify;
    requires transitive io.verbatim;
    requires transitive io.verbatim.uverbs;
    requires jdk.net;
    requires org.slf4j;

    exports io.verbatim.softnic;
    exports io.verbatim.softnic.model;
    exports io.verbatim.softnic.common to io.verbatim.mlx4, io.verbatim.mlx5, io.verbatim.hns, io.verbatim.qed;
    exports io.verbatim.softnic.adapter to io.verbatim.sim;
    exports io.verbatim.softnic.fault to io.verbatim.sim;
    exports io.verbatim.softnic.link to io.verbatim.sim;
}
