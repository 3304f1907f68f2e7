package io.verbatim.cli;

import io.verbatim.ResourcePool;
import java.util.LinkedHashMap;
import org.jspecify.annotations.Nullable;

/** A JSON object whose fields keep their order. */
final class Fields extends LinkedHashMap<String, @Nullable Object> {
    private static final long serialVersionUID = 1;

    static Fields of(String name, @Nullable Object value) {
        return new Fields().and(name, value);
    }

    static Fields of(ResourcePool pool) {
        return of("name", pool.name()).and("capacity", pool.capacity()).and("inUse", pool.inUse())
                .and("perQueuePair", pool.perQueuePair());
    }

    Fields and(String name, @Nullable Object value) {
        put(name, value);
        return this;
    }
}
