package io.verbatim.softnic.adapter;

import io.verbatim.Access;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.uverbs.driver.NumberTable;
import java.lang.foreign.MemorySegment;
import java.security.SecureRandom;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A device's regions and windows. A key is an index above 8 bits that a bind may change. Both parts are drawn at
 * random, so that a stale or guessed key names nothing. Regions are looked up without a lock.
 */
final class KeyTable {
    /** Drivers use the keys of the indexes below to mark a buffer as absent. */
    private static final int FIRST_INDEX = 2;
    private static final int VARIANT_BITS = Byte.SIZE;
    private static final SecureRandom RANDOM = new SecureRandom();

    private final NumberTable<SoftRegion> regions = new NumberTable<>();
    private final NumberTable<SoftWindow> windows = new NumberTable<>();
    private final int indexes;

    KeyTable(int keyBits) {
        indexes = 1 << (keyBits - VARIANT_BITS);
    }

    /** How many keys each of the two kinds may take; together they still leave a free index to find. */
    int share() {
        return (indexes - FIRST_INDEX) / 2;
    }

    synchronized SoftRegion addRegion(SoftDomain domain, OptionalInt chosenKey, MemorySegment memory, long address,
            Set<Access> access) {
        int key = chosenKey.orElseGet(this::freeKey);
        if (isTaken(indexOf(key))) {
            throw new VerbsException(Reason.INVALID_ARGUMENT,
                    "Another key has the upper 24 bits of 0x%08x. Choose keys that differ there.".formatted(key));
        }
        SoftRegion region = new SoftRegion(domain, key, memory, address, access);
        regions.put(indexOf(key), region);
        return region;
    }

    synchronized SoftWindow addWindow(SoftDomain domain) {
        SoftWindow window = new SoftWindow(domain, freeKey());
        windows.put(indexOf(window.key), window);
        return window;
    }

    synchronized void remove(SoftRegion region) {
        if (region.boundWindows > 0) {
            throw new VerbsException(Reason.BUSY, "Cannot close the region: " + region.boundWindows
                    + " windows are bound to it. Invalidate or close them first.");
        }
        regions.remove(indexOf(region.key));
    }

    void remove(SoftWindow window) {
        SoftQueuePair served;
        synchronized (this) {
            windows.remove(indexOf(window.key));
            served = window.unbind();
        }
        if (served != null) {
            served.responder().awaitAccess();
        }
    }

    @Nullable
    SoftRegion region(SoftDomain domain, int key) {
        SoftRegion region = regions.get(indexOf(key));
        return region != null && region.key == key && region.domain.equals(domain) ? region : null;
    }

    /** Checks a peer's access to a range of at least one byte, and appends the range. */
    boolean resolveRemote(SoftQueuePair queuePair, int key, long address, long length, Access right, Buffers into) {
        SoftRegion region = region(queuePair.domain, key);
        if (region == null) {
            region = regionBehindWindow(queuePair, key, address, length, right);
        } else if (!region.access.contains(right)) {
            return false;
        }
        return region != null && region.resolve(address, length, into);
    }

    private synchronized @Nullable SoftRegion regionBehindWindow(SoftQueuePair queuePair, int key, long address,
            long length, Access right) {
        SoftWindow window = windows.get(indexOf(key));
        return window != null && window.key == key && queuePair.equals(window.queuePair)
                && window.access.contains(right) && SoftRegion.encloses(window.start, window.length, address, length)
                        ? window.region
                        : null;
    }

    synchronized boolean bind(SoftQueuePair queuePair, SendEntry bind) {
        long address = bind.message.remoteAddress;
        SoftWindow window = windows.get(indexOf(bind.message.remoteKey));
        SoftRegion region = region(queuePair.domain, bind.regionKey);
        boolean writes = bind.windowAccess.contains(Access.REMOTE_WRITE)
                || bind.windowAccess.contains(Access.REMOTE_ATOMIC);
        if (window == null || window.region != null || !window.domain.equals(queuePair.domain) || region == null
                || !region.access.contains(Access.WINDOW_BIND) || (writes && !region.isWritable())
                || bind.windowLength == 0 || !region.contains(address, bind.windowLength)) {
            return false;
        }
        window.key = bind.message.remoteKey;
        window.start = address;
        window.length = bind.windowLength;
        window.access.clear();
        window.access.addAll(bind.windowAccess);
        window.region = region;
        window.queuePair = queuePair;
        region.boundWindows++;
        return true;
    }

    /** Any queue pair of the domain may invalidate a window, bound or not. Regions cannot be invalidated. */
    boolean invalidateLocally(SoftDomain domain, int key) {
        SoftQueuePair served;
        synchronized (this) {
            SoftWindow window = windows.get(indexOf(key));
            if (window == null || window.key != key || !window.domain.equals(domain)) {
                return false;
            }
            served = window.unbind();
        }
        if (served != null) {
            served.responder().awaitAccess();
        }
        return true;
    }

    /** A peer may invalidate only a window that is not serving another queue pair. */
    synchronized boolean invalidateRemotely(SoftQueuePair queuePair, int key) {
        SoftWindow window = windows.get(indexOf(key));
        if (window == null || window.key != key || !window.domain.equals(queuePair.domain)
                || (window.queuePair != null && !queuePair.equals(window.queuePair))) {
            return false;
        }
        window.unbind();
        return true;
    }

    private int freeKey() {
        while (true) {
            int key = RANDOM.nextInt() & ((indexes << VARIANT_BITS) - 1);
            if (indexOf(key) >= FIRST_INDEX && !isTaken(indexOf(key))) {
                return key;
            }
        }
    }

    private boolean isTaken(int index) {
        return regions.get(index) != null || windows.get(index) != null;
    }

    private static int indexOf(int key) {
        return key >>> VARIANT_BITS;
    }
}
