package io.verbatim.netty;

import static io.netty.channel.ChannelOption.SO_KEEPALIVE;
import static io.netty.channel.ChannelOption.SO_RCVBUF;
import static io.netty.channel.ChannelOption.SO_SNDBUF;
import static io.netty.util.internal.ObjectUtil.checkPositive;
import static io.verbatim.netty.RdmaChannelOption.ACK_TIMEOUT_MILLIS;
import static io.verbatim.netty.RdmaChannelOption.KEEP_ALIVE_MILLIS;

import io.netty.channel.ChannelOption;
import io.verbatim.ConnectionOptions;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** The channel options that are fixed when a connection is made. Immutable. */
final class ConnectionSettings {
    // The acknowledgement timeout is long because a software device stands still while its JVM collects garbage.
    static final ConnectionSettings DEFAULTS = new ConnectionSettings(Map.of(SO_RCVBUF, 256 << 10,
            SO_SNDBUF, 256 << 10, SO_KEEPALIVE, true, KEEP_ALIVE_MILLIS, 10_000, ACK_TIMEOUT_MILLIS, 2_000));

    private final Map<ChannelOption<?>, Object> values;

    private ConnectionSettings(Map<ChannelOption<?>, Object> values) {
        this.values = values;
    }

    static boolean has(ChannelOption<?> option) {
        return DEFAULTS.values.containsKey(option);
    }

    static ChannelOption<?>[] options() {
        return DEFAULTS.values.keySet().toArray(ChannelOption<?>[]::new);
    }

    @SuppressWarnings("unchecked") // Only with() stores values.
    <T> T get(ChannelOption<T> option) {
        return (T) Objects.requireNonNull(values.get(option));
    }

    <T> ConnectionSettings with(ChannelOption<T> option, T value) {
        Map<ChannelOption<?>, Object> changed = new HashMap<>(values);
        if (option.equals(SO_KEEPALIVE)) {
            changed.put(option, (Boolean) Objects.requireNonNull(value));
        } else {
            int number = checkPositive((int) (Integer) value, option.name());
            boolean isSize = option.equals(SO_RCVBUF) || option.equals(SO_SNDBUF);
            changed.put(option, isSize ? BufferSizes.rounded(number) : number);
        }
        return new ConnectionSettings(changed);
    }

    ConnectionSettings with(BufferSizes sizes) {
        return with(SO_RCVBUF, sizes.window()).with(SO_SNDBUF, sizes.sendBuffer());
    }

    BufferSizes sizes() {
        return new BufferSizes(get(SO_RCVBUF), get(SO_SNDBUF));
    }

    ConnectionOptions connectionOptions(Duration timeout) {
        ConnectionOptions options = ConnectionOptions.defaults().withTimeout(timeout)
                .withAckTimeout(Duration.ofMillis(get(ACK_TIMEOUT_MILLIS)));
        return get(SO_KEEPALIVE) ? options.withKeepAlive(Duration.ofMillis(get(KEEP_ALIVE_MILLIS))) : options;
    }
}
