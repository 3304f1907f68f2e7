package io.verbatim.softnic.fault;

import java.util.SplittableRandom;

/** One random fault, with a series of its own so that no other fault or direction shifts its choices. Thread-safe. */
final class Chance {
    private SplittableRandom random = new SplittableRandom(0);
    private volatile double share;

    synchronized void restart(SplittableRandom series) {
        random = series;
    }

    void set(double share) {
        this.share = share;
    }

    boolean isSet() {
        return share > 0;
    }

    boolean strikes() {
        return isSet() && draw() < share;
    }

    private synchronized double draw() {
        return random.nextDouble();
    }
}
