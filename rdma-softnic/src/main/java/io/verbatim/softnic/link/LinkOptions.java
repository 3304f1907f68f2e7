package io.verbatim.softnic.link;

import io.verbatim.spi.Option;
import java.net.InetAddress;

/** The options that more than one link reads. */
public final class LinkOptions {
    /** {@code verbatim.address}. */
    public static final Option<InetAddress> ADDRESS = Option.address("address",
            "The one address of this host that a network link binds", InetAddress.ofLiteral("127.0.0.1")).shared();

    private LinkOptions() {
    }
}
