package io.verbatim.uverbs.driver;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds a queue pair, or any object, by the number that a completion carries. {@link #get} takes no lock and allocates
 * nothing, and may run while other threads put and remove.
 */
public final class NumberTable<T> {
    private static final int FIRST_CAPACITY = 16;

    /** Immutable, so a reader that races a writer sees a whole chain, old or new. */
    private record Link<T>(int number, T value, @Nullable Link<T> next) {
    }

    private volatile @Nullable Link<T>[] chains = newChains(FIRST_CAPACITY);
    private int size;

    public NumberTable() {
    }

    /** The object with this number, or null. */
    public @Nullable T get(int number) {
        @Nullable
        Link<T>[] current = chains;
        for (Link<T> link = current[chainOf(number, current.length)]; link != null; link = link.next) {
            if (link.number == number) {
                return link.value;
            }
        }
        return null;
    }

    /** Adds an object, in place of any other with this number. */
    public synchronized void put(int number, T value) {
        remove(number);
        @Nullable
        Link<T>[] target = size < chains.length / 2 ? chains : grown();
        prepend(target, number, value);
        size++;
        chains = target;
    }

    /** Does nothing if no object has this number. */
    public synchronized void remove(int number) {
        @Nullable
        Link<T>[] current = chains;
        int index = chainOf(number, current.length);
        Link<T> others = null;
        for (Link<T> link = current[index]; link != null; link = link.next) {
            if (link.number == number) {
                size--;
            } else {
                others = new Link<>(link.number, link.value, others);
            }
        }
        current[index] = others;
        chains = current;
    }

    public synchronized int size() {
        return size;
    }

    /** Visits every object, without a lock. One that is added or removed meanwhile may be missed. */
    public void forEach(Consumer<? super T> visitor) {
        for (Link<T> first : chains) {
            for (Link<T> link = first; link != null; link = link.next) {
                visitor.accept(link.value);
            }
        }
    }

    private @Nullable Link<T>[] grown() {
        @Nullable
        Link<T>[] larger = newChains(chains.length * 2);
        for (Link<T> first : chains) {
            for (Link<T> link = first; link != null; link = link.next) {
                prepend(larger, link.number, link.value);
            }
        }
        return larger;
    }

    private void prepend(@Nullable Link<T>[] target, int number, T value) {
        int index = chainOf(number, target.length);
        target[index] = new Link<>(number, value, target[index]);
    }

    /** Queue pair numbers count up from their low byte, memory keys from the byte above it. */
    private static int chainOf(int number, int capacity) {
        return (number ^ number >>> Byte.SIZE) & (capacity - 1);
    }

    @SuppressWarnings("unchecked") // Java cannot create an array of a generic type.
    private static <T> @Nullable Link<T>[] newChains(int capacity) {
        return (@Nullable Link<T>[]) new Link<?>[capacity];
    }
}
