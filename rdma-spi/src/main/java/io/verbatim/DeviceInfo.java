package io.verbatim;

import java.net.InetAddress;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A device that could be opened ({@code ibv_device}). Immutable; providers build one with the {@code with} methods. */
public final class DeviceInfo {
    private final String provider;
    private final String name;
    private final boolean active;
    private final List<InetAddress> addresses;
    private final Map<String, String> details;

    private DeviceInfo(String provider, String name, boolean active, List<InetAddress> addresses,
            Map<String, String> details) {
        this.provider = provider;
        this.name = name;
        this.active = active;
        this.addresses = addresses;
        this.details = details;
    }

    /** An active device with no addresses and no details. */
    public static DeviceInfo of(String provider, String name) {
        return new DeviceInfo(provider, name, true, List.of(), Map.of());
    }

    public DeviceInfo withActive(boolean active) {
        return new DeviceInfo(provider, name, active, addresses, details);
    }

    public DeviceInfo withAddresses(List<InetAddress> addresses) {
        return new DeviceInfo(provider, name, active, List.copyOf(addresses), details);
    }

    public DeviceInfo withDetail(String key, String value) {
        Map<String, String> more = new LinkedHashMap<>(details);
        more.put(key, value);
        return new DeviceInfo(provider, name, active, addresses, Collections.unmodifiableMap(more));
    }

    public String provider() {
        return provider;
    }

    /** The value of {@code verbatim.device} that selects it. */
    public String name() {
        return name;
    }

    /** Whether one of its ports is active. */
    public boolean isActive() {
        return active;
    }

    /** The IP addresses on which it can listen, the most useful first. */
    public List<InetAddress> addresses() {
        return addresses;
    }

    /** Facts for people, such as the firmware version and the GUID. The keys differ between providers. */
    public Map<String, String> details() {
        return details;
    }

    @Override
    public String toString() {
        return name + " (provider " + provider + ")";
    }
}
