package io.verbatim.netty;

import io.netty.channel.ChannelOption;

/**
 * The channel options of this transport. Like {@code SO_RCVBUF}, {@code SO_SNDBUF} and {@code SO_KEEPALIVE}, they are
 * fixed when a connection is made, so an accepted channel has those of its server channel: set them with
 * {@code ServerBootstrap.option}, not {@code childOption}.
 */
public final class RdmaChannelOption {
    /** How often an idle peer is probed, unless {@code SO_KEEPALIVE} is off. Positive; 10,000. */
    public static final ChannelOption<Integer> KEEP_ALIVE_MILLIS =
            ChannelOption.valueOf(RdmaChannelOption.class, "KEEP_ALIVE_MILLIS");

    /** How long the device waits for an acknowledgement. After eight in vain the peer is dead. Positive; 2,000. */
    public static final ChannelOption<Integer> ACK_TIMEOUT_MILLIS =
            ChannelOption.valueOf(RdmaChannelOption.class, "ACK_TIMEOUT_MILLIS");

    private RdmaChannelOption() {
    }
}
