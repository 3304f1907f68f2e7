package io.verbatim.softnic.link.roce;

import io.verbatim.Gid;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Channel;

/** A queue pair's channel, as the {@link Inbox} sees it. That calls with no lock of the adapter held. */
interface RoceChannel extends Channel {
    /** Takes a sound packet of its service. Returns false if the state or the source rules it out. */
    boolean receive(Packet packet, Buffers payload, Gid source);

    /** No more packets are waiting for it: sends what it held back in the hope of more. */
    default void settle() {
    }
}
