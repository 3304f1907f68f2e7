package io.verbatim.sim;

/** Two numbers in one word of a ring. */
final class Words {
    private Words() {
    }

    static long pair(int low, int high) {
        return Integer.toUnsignedLong(low) | (long) high << Integer.SIZE;
    }

    static int high(long pair) {
        return (int) (pair >>> Integer.SIZE);
    }
}
