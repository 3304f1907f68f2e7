package io.verbatim.softnic.link.local;

import io.verbatim.Access;
import java.nio.ByteBuffer;
import java.util.function.Predicate;

/** The remote rights of a region or a queue pair, and the domain that it is in. */
record Permit(long domain, int rights) {
    static Permit of(long domain, Predicate<Access> allowed) {
        int rights = 0;
        for (Access right : Access.values()) {
            rights |= allowed.test(right) ? bit(right) : 0;
        }
        return new Permit(domain, rights);
    }

    static Permit decode(ByteBuffer body) {
        return new Permit(body.getLong(), body.get());
    }

    ByteBuffer encode(ByteBuffer body) {
        return body.putLong(domain).put((byte) rights);
    }

    /** Whether both have the right, in the same domain. */
    boolean allows(Access right, Permit other) {
        return domain == other.domain && (rights & other.rights & bit(right)) != 0;
    }

    private static int bit(Access right) {
        return (right == Access.REMOTE_WRITE ? 1 : 0) | (right == Access.REMOTE_READ ? 2 : 0)
                | (right == Access.REMOTE_ATOMIC ? 4 : 0);
    }
}
