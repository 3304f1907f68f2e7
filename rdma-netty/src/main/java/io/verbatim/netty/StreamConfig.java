package io.verbatim.netty;

import io.netty.channel.ChannelOption;
import io.netty.channel.socket.DefaultSocketChannelConfig;
import io.netty.channel.socket.SocketChannelConfig;
import java.net.Proxy;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The options of an {@link RdmaSocketChannel}. Those that mean nothing without TCP are accepted, and change nothing. */
final class StreamConfig extends DefaultSocketChannelConfig {
    private static final Logger LOG = LoggerFactory.getLogger(StreamConfig.class);
    /** The superclass wants one. Every method that would touch it is overridden, so it never gets a descriptor. */
    private static final Socket UNUSED = new Socket(Proxy.NO_PROXY);
    private static final Duration DEFAULT_LINGER = Duration.ofSeconds(10);
    private static final AtomicBoolean WARNED = new AtomicBoolean();

    private volatile ConnectionSettings settings = ConnectionSettings.DEFAULTS;
    private volatile boolean fixed;
    private volatile int lingerSeconds = -1;

    StreamConfig(RdmaSocketChannel channel) {
        super(channel, UNUSED);
    }

    ConnectionSettings settings() {
        return settings;
    }

    /** The connection has been made, with these. */
    void fix(ConnectionSettings actual) {
        fixed = true;
        settings = actual;
    }

    Duration linger() {
        int seconds = lingerSeconds;
        return seconds < 0 ? DEFAULT_LINGER : Duration.ofSeconds(seconds);
    }

    @Override
    public Map<ChannelOption<?>, Object> getOptions() {
        return getOptions(super.getOptions(), ConnectionSettings.options());
    }

    @Override
    public <T> T getOption(ChannelOption<T> option) {
        return ConnectionSettings.has(option) ? settings.get(option) : super.getOption(option);
    }

    @Override
    public <T> boolean setOption(ChannelOption<T> option, T value) {
        if (!ConnectionSettings.has(option)) {
            return super.setOption(option, value);
        }
        validate(option, value);
        set(option, value);
        return true;
    }

    @Override
    public int getReceiveBufferSize() {
        return settings.get(ChannelOption.SO_RCVBUF);
    }

    @Override
    public SocketChannelConfig setReceiveBufferSize(int bytes) {
        return set(ChannelOption.SO_RCVBUF, bytes);
    }

    @Override
    public int getSendBufferSize() {
        return settings.get(ChannelOption.SO_SNDBUF);
    }

    @Override
    public SocketChannelConfig setSendBufferSize(int bytes) {
        return set(ChannelOption.SO_SNDBUF, bytes);
    }

    @Override
    public boolean isKeepAlive() {
        return settings.get(ChannelOption.SO_KEEPALIVE);
    }

    @Override
    public SocketChannelConfig setKeepAlive(boolean keepAlive) {
        return set(ChannelOption.SO_KEEPALIVE, keepAlive);
    }

    @Override
    public int getSoLinger() {
        return lingerSeconds;
    }

    @Override
    public SocketChannelConfig setSoLinger(int seconds) {
        lingerSeconds = Math.max(-1, seconds);
        return this;
    }

    @Override
    public boolean isTcpNoDelay() {
        return true;
    }

    @Override
    public SocketChannelConfig setTcpNoDelay(boolean noDelay) {
        return this;
    }

    @Override
    public boolean isReuseAddress() {
        return false;
    }

    @Override
    public SocketChannelConfig setReuseAddress(boolean reuse) {
        return this;
    }

    @Override
    public int getTrafficClass() {
        return 0;
    }

    @Override
    public SocketChannelConfig setTrafficClass(int trafficClass) {
        return this;
    }

    @Override
    public SocketChannelConfig setPerformancePreferences(int connectionTime, int latency, int bandwidth) {
        return this;
    }

    @Override
    protected void autoReadCleared() {
        ((AbstractRdmaChannel) channel).clearReadPending();
    }

    private synchronized <T> SocketChannelConfig set(ChannelOption<T> option, T value) {
        ConnectionSettings changed = settings.with(option, value);
        if (!fixed) {
            settings = changed;
        } else if (!changed.get(option).equals(settings.get(option)) && !WARNED.getAndSet(true)) {
            LOG.warn("{} stays {} on {}: it is fixed when the connection is made. For accepted channels, set it with"
                    + " ServerBootstrap.option, not childOption. This is said once.", option, settings.get(option),
                    channel);
        }
        return this;
    }
}
