package io.verbatim.softnic.model;

import io.verbatim.Limit;
import io.verbatim.QueuePairType;
import io.verbatim.Transport;
import io.verbatim.uverbs.DeviceAttributes;
import io.verbatim.uverbs.DeviceAttributes.Atomics;
import io.verbatim.uverbs.DeviceIdentity;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * What an emulated device is, as its kernel reports and enforces it. It starts with all that the software adapter has,
 * and a model takes away or corrects. Immutable.
 */
public final class DeviceProfile {
    private static final int FEWEST_KEY_BITS = 16;
    private static final long MANY = 1 << 20;

    private final DeviceIdentity identity;
    private final Map<Limit, Long> limits = new EnumMap<>(Limit.class);
    private final Set<QueuePairType> types = EnumSet.noneOf(QueuePairType.class);
    private int hardwareVersion;
    private long flags = DeviceAttributes.MEMORY_MANAGEMENT_EXTENSIONS | DeviceAttributes.WINDOW_TYPE_2B;
    private Atomics atomics = Atomics.GLOBAL;
    private int keyBits = Integer.SIZE;

    private DeviceProfile(DeviceIdentity identity) {
        this.identity = identity;
    }

    /** An iWARP device starts with RC alone. */
    public static DeviceProfile of(DeviceIdentity identity) {
        DeviceProfile profile = new DeviceProfile(identity);
        profile.types.addAll(identity.transport() == Transport.IWARP
                ? EnumSet.of(QueuePairType.RC)
                : EnumSet.allOf(QueuePairType.class));
        for (Limit limit : Limit.values()) {
            profile.limits.put(limit, defaultOf(limit));
        }
        return profile;
    }

    private static long defaultOf(Limit limit) {
        return switch (limit) {
            case QUEUE_PAIRS, COMPLETION_QUEUES, DOMAINS, ADDRESS_HANDLES, SHARED_RECEIVE_QUEUES -> 65_536;
            case REGIONS, WINDOWS, COMPLETIONS -> MANY;
            case QUEUE_DEPTH, SHARED_RECEIVE_DEPTH -> 32_768;
            case SEND_BUFFERS, READ_BUFFERS, RECEIVE_BUFFERS, SHARED_RECEIVE_BUFFERS -> 32;
            case MESSAGE_BYTES -> 1L << 30;
            case REGION_BYTES -> Long.MAX_VALUE;
            case INITIATOR_DEPTH, RESPONDER_DEPTH -> 128;
            // The driver knows the first, and the link the others.
            case INLINE_BYTES, CONNECT_DATA_BYTES, ACCEPT_DATA_BYTES, REJECT_DATA_BYTES -> 0;
        };
    }

    /** The kernel refuses more objects than this, and larger queues and regions. 0 takes a kind of object away. */
    public DeviceProfile withLimit(Limit limit, long maximum) {
        return with(profile -> profile.limits.put(limit, maximum));
    }

    /** Makes the kernel refuse queue pairs of that type. */
    public DeviceProfile without(QueuePairType type) {
        return with(profile -> profile.types.remove(type));
    }

    /** {@code hw_ver}. 0 unless set. */
    public DeviceProfile withHardwareVersion(int version) {
        return with(profile -> profile.hardwareVersion = version);
    }

    /** All of {@code device_cap_flags}. Unless set, those for invalidation and type 2B windows. */
    public DeviceProfile withFlags(long flags) {
        return with(profile -> profile.flags = flags);
    }

    /** {@code atomic_cap}. With {@code NONE} the device also refuses its peers' atomics. {@code GLOBAL} unless set. */
    public DeviceProfile withAtomics(Atomics atomics) {
        return with(profile -> profile.atomics = atomics);
    }

    /** For a device whose WQEs have no room for keys of 32 bits. It caps regions and windows to what the keys allow. */
    public DeviceProfile withKeyBits(int bits) {
        if (bits < FEWEST_KEY_BITS || bits > Integer.SIZE) {
            throw new IllegalArgumentException("A key has from " + FEWEST_KEY_BITS + " to 32 bits, not " + bits);
        }
        return with(profile -> profile.keyBits = bits);
    }

    public DeviceIdentity identity() {
        return identity;
    }

    public DeviceAttributes attributes() {
        return DeviceAttributes.of(hardwareVersion, flags, atomics, limits);
    }

    public boolean supports(QueuePairType type) {
        return types.contains(type);
    }

    public int keyBits() {
        return keyBits;
    }

    private DeviceProfile with(Consumer<DeviceProfile> change) {
        DeviceProfile copy = new DeviceProfile(identity);
        copy.limits.putAll(limits);
        copy.types.addAll(types);
        copy.hardwareVersion = hardwareVersion;
        copy.flags = flags;
        copy.atomics = atomics;
        copy.keyBits = keyBits;
        change.accept(copy);
        return copy;
    }
}
