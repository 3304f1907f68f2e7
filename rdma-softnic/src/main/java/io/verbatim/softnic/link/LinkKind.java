package io.verbatim.softnic.link;

import io.verbatim.softnic.adapter.Adapter;
import io.verbatim.softnic.adapter.Link;
import io.verbatim.softnic.link.iwarp.IwarpLink;
import io.verbatim.softnic.link.local.LocalLink;
import io.verbatim.softnic.link.roce.RoceLink;
import io.verbatim.spi.Settings;
import java.net.InetAddress;
import java.util.List;

/** The values of {@code verbatim.link}. */
enum LinkKind {
    /** Between the processes of one user on this host. */
    LOCAL,
    /** RoCEv2, on a UDP socket. */
    ROCE,
    /** iWARP, on a TCP connection for each queue pair. */
    IWARP;

    Link open(Adapter adapter, Settings settings) {
        return switch (this) {
            case LOCAL -> new LocalLink(adapter, settings);
            case ROCE -> RoceLink.open(adapter, settings);
            case IWARP -> IwarpLink.open(adapter, settings);
        };
    }

    /** Those on which a device can listen, the most useful first. */
    List<InetAddress> addresses(Settings settings) {
        return switch (this) {
            case LOCAL -> List.of(InetAddress.getLoopbackAddress());
            case ROCE, IWARP -> List.of(settings.get(LinkOptions.ADDRESS));
        };
    }
}
