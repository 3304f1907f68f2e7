package io.verbatim.oracle.random;

import io.verbatim.oracle.kernel.DeviceType;
import io.verbatim.oracle.kernel.StandIn;
import io.verbatim.oracle.text.Words;
import java.util.List;
import java.util.SplittableRandom;

/** Seeded choices, which favour the values where encoders break: the small ones and the limits. */
public final class Dice {
    private final SplittableRandom random;

    public Dice(long seed) {
        random = new SplittableRandom(seed);
    }

    public boolean oneIn(int times) {
        return random.nextInt(times) == 0;
    }

    /** Any number from {@code least} to {@code most}, all equally likely. */
    public int between(int least, int most) {
        return random.nextInt(least, most + 1);
    }

    /** A number from {@code least} to {@code most}: often small, and often the most. */
    public int size(int least, int most) {
        return oneIn(6) ? most : between(least, oneIn(2) ? between(least, Math.min(most, least + 8)) : most);
    }

    /** Hex for a number of that many bits. */
    public String bits(int count) {
        return Words.hex(random.nextLong() >>> (Long.SIZE - count));
    }

    public <T> T among(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** A space and the word, once in so many times. */
    public String maybe(int times, String word) {
        return oneIn(times) ? " " + word : "";
    }

    /** The device with each knob at one of the values that it lists. */
    public StandIn knobs(DeviceType type) {
        return type.with(type.knobs().stream()
                .map(knob -> knob.name() + "=" + (oneIn(3) ? knob.values().getFirst() : among(knob.values())))
                .toList());
    }

    /** Splits {@code total} into {@code parts} numbers, each at least {@code least}. */
    public int[] split(int total, int parts, int least) {
        int[] sizes = new int[parts];
        int spare = total - parts * least;
        for (int i = 0; i < parts; i++) {
            int extra =
                    i == parts - 1 ? spare : oneIn(5) ? 0 : between(0, Math.min(spare, spare / (parts - i) * 2 + 1));
            sizes[i] = least + extra;
            spare -= extra;
        }
        return sizes;
    }
}
