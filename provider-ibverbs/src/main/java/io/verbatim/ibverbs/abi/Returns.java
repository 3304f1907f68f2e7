package io.verbatim.ibverbs.abi;

import io.verbatim.spi.linux.Errno;

/** The ways in which the libraries report failure, each turned into the kernel's: a negated errno. */
enum Returns {
    /** {@code void}. */
    NOTHING,
    /** A pointer; null sets errno. */
    POINTER,
    /** An {@code int}; a negative one sets errno. */
    COUNT_OR_MINUS_ONE,
    /** An {@code int} that is the errno. Some drivers negate it, or return -1 and set errno. */
    ZERO_OR_ERRNO,
    /** An {@code ssize_t}; a negative one is the negated errno. */
    LONG_COUNT_OR_NEGATIVE;

    /** The result or the negated errno, from the return register, whose upper half an {@code int} leaves undefined. */
    long normalize(long register, int errno) {
        int narrow = (int) register;
        // Drivers refuse some values without setting errno.
        long failure = errno > 0 ? -errno : -Errno.EINVAL;
        return switch (this) {
            case NOTHING -> 0;
            case POINTER -> register == Pointers.NULL ? failure : register;
            case COUNT_OR_MINUS_ONE -> narrow < 0 ? failure : narrow;
            case ZERO_OR_ERRNO -> narrow == -1 ? failure : -Math.abs((long) narrow);
            case LONG_COUNT_OR_NEGATIVE -> register;
        };
    }
}
