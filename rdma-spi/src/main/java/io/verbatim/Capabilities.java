package io.verbatim;

import java.nio.ByteOrder;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a device can do ({@code ibv_query_device}). What it does not list is refused, never faked. Immutable. */
public final class Capabilities {
    private final Transport transport;
    private final Map<QueuePairType, Set<Operation>> operations;
    private final Set<Feature> features;
    private final Map<Limit, Long> limits;
    private final ByteOrder resultOrder64;
    private final ByteOrder resultOrder32;

    private Capabilities(Builder builder) {
        transport = builder.transport;
        operations = new EnumMap<>(QueuePairType.class);
        for (QueuePairType type : builder.types) {
            Set<Operation> allowed = EnumSet.copyOf(builder.operations);
            allowed.removeIf(
                    operation -> !type.allows(operation) || builder.withheld.contains(Map.entry(type, operation)));
            operations.put(type, Collections.unmodifiableSet(allowed));
        }
        features = Collections.unmodifiableSet(EnumSet.copyOf(builder.features));
        limits = new EnumMap<>(builder.limits);
        resultOrder64 = builder.resultOrder64;
        resultOrder32 = builder.resultOrder32;
    }

    /** For providers. It starts with nothing supported and every limit 0. */
    public static Builder builder(Transport transport) {
        return new Builder(transport);
    }

    /** A builder that starts from these values. */
    public Builder toBuilder() {
        Builder builder = new Builder(transport).atomicResultOrder(resultOrder64, resultOrder32);
        builder.types.addAll(operations.keySet());
        operations.values().forEach(builder.operations::addAll);
        operations.forEach((type, allowed) -> builder.operations.stream().filter(each -> !allowed.contains(each))
                .forEach(each -> builder.withhold(type, each)));
        builder.features.addAll(features);
        builder.limits.putAll(limits);
        return builder;
    }

    public Transport transport() {
        return transport;
    }

    public boolean supports(QueuePairType type) {
        return operations.containsKey(type);
    }

    /** Whether RC queue pairs have the operation. */
    public boolean supports(Operation operation) {
        return operations(QueuePairType.RC).contains(operation);
    }

    public boolean supports(Feature feature) {
        return features.contains(feature);
    }

    /** Empty if the type is not supported. */
    public Set<Operation> operations(QueuePairType type) {
        return operations.getOrDefault(type, Set.of());
    }

    public Set<Feature> features() {
        return features;
    }

    public long limit(Limit limit) {
        return limits.getOrDefault(limit, 0L);
    }

    /** How the device stores an atomic's result of 8 or 4 bytes. {@link MemoryRegion#atomicResult} allows for it. */
    public ByteOrder atomicResultOrder(int bytes) {
        return bytes == Integer.BYTES ? resultOrder32 : resultOrder64;
    }

    @Override
    public String toString() {
        return transport + " " + operations + " " + features + " " + limits;
    }

    /** Collects capabilities. Not thread-safe. */
    public static final class Builder {
        private Transport transport;
        private final EnumSet<QueuePairType> types = EnumSet.noneOf(QueuePairType.class);
        private final EnumSet<Operation> operations = EnumSet.noneOf(Operation.class);
        private final Set<Map.Entry<QueuePairType, Operation>> withheld = new HashSet<>();
        private final EnumSet<Feature> features = EnumSet.noneOf(Feature.class);
        private final EnumMap<Limit, Long> limits = new EnumMap<>(Limit.class);
        private ByteOrder resultOrder64 = ByteOrder.nativeOrder();
        private ByteOrder resultOrder32 = ByteOrder.nativeOrder();

        private Builder(Transport transport) {
            this.transport = transport;
        }

        public Builder transport(Transport transport) {
            this.transport = transport;
            return this;
        }

        public Builder type(QueuePairType type, boolean supported) {
            return include(types, type, supported);
        }

        /** Offers the operation on each type that allows it, or on none. */
        public Builder operation(Operation operation, boolean supported) {
            return include(operations, operation, supported);
        }

        /** Offers each operation on each type that allows it. */
        public Builder operations(Operation... supported) {
            operations.addAll(List.of(supported));
            return this;
        }

        /** Keeps an offered operation from one type. */
        public Builder withhold(QueuePairType type, Operation operation) {
            withheld.add(Map.entry(type, operation));
            return this;
        }

        public Builder feature(Feature feature, boolean supported) {
            return include(features, feature, supported);
        }

        public Builder limit(Limit limit, long maximum) {
            limits.put(limit, Require.range(limit.name(), maximum, 0, Long.MAX_VALUE));
            return this;
        }

        /** Both are the host's order unless set. */
        public Builder atomicResultOrder(ByteOrder eightBytes, ByteOrder fourBytes) {
            resultOrder64 = eightBytes;
            resultOrder32 = fourBytes;
            return this;
        }

        public Capabilities build() {
            return new Capabilities(this);
        }

        private <E extends Enum<E>> Builder include(Set<E> set, E element, boolean included) {
            if (included) {
                set.add(element);
            } else {
                set.remove(element);
            }
            return this;
        }
    }
}
