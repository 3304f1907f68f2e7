package io.verbatim.softnic.adapter;

import org.jspecify.annotations.Nullable;

/**
 * The requesters and responders of a device that have touched registered memory since a region was last closed. A
 * closing region waits only for these, so idle queue pairs cost it nothing, and the data path need not count a region's
 * users. Thread-safe.
 */
final class Accessors {
    // A list, oldest first, which this object's monitor guards.
    private @Nullable Accessor first;
    private @Nullable Accessor last;
    private int count;

    /** One requester or responder. */
    final class Accessor {
        private final Object lock;
        private final Buffers buffers;
        /** Guarded by the lock, so it leaves the list only between accesses. */
        private boolean listed;
        private @Nullable SoftRegion recent;
        private @Nullable Accessor previous;
        private @Nullable Accessor next;

        private Accessor(Object lock, Buffers buffers) {
            this.lock = lock;
            this.buffers = buffers;
        }

        /** Call it under the lock, before a key is looked up. The access lasts until the lock is released. */
        void beginAccess() {
            if (!listed) {
                listed = true;
                add(this);
            }
        }

        /**
         * Begins an access to the region with this key, if it holds that range and needs no care beyond its segment's
         * own checks. An accessor always names the same domain here.
         */
        @Nullable
        SoftRegion plainRegion(SoftDomain domain, int key, long address, long length) {
            SoftRegion region = recent;
            if (region == null || region.key != key) {
                beginAccess();
                region = domain.adapter.keys.region(domain, key);
                if (region == null || region.isFragile) {
                    return null;
                }
                recent = region;
            }
            return region.contains(address, length) ? region : null;
        }

        /** Waits out the access that is under way, if any. */
        void awaitAccess() {
            synchronized (lock) {
                buffers.forget();
                recent = null;
                if (listed) {
                    listed = false;
                    remove(this);
                }
            }
        }
    }

    /** @param buffers where it keeps references to registered memory, under that lock */
    Accessor newAccessor(Object lock, Buffers buffers) {
        return new Accessor(lock, buffers);
    }

    /** Waits out each access that began before now. Call it with no requester's or responder's lock held. */
    void awaitAll() {
        // Each round removes the oldest, unless another thread has, so those that came later cannot prolong it.
        for (int left = count(); left > 0; left--) {
            Accessor oldest = oldest();
            if (oldest != null) {
                oldest.awaitAccess();
            }
        }
    }

    private synchronized int count() {
        return count;
    }

    private synchronized @Nullable Accessor oldest() {
        return first;
    }

    private synchronized void add(Accessor accessor) {
        accessor.previous = last;
        if (last == null) {
            first = accessor;
        } else {
            last.next = accessor;
        }
        last = accessor;
        count++;
    }

    private synchronized void remove(Accessor accessor) {
        if (accessor.previous == null) {
            first = accessor.next;
        } else {
            accessor.previous.next = accessor.next;
        }
        if (accessor.next == null) {
            last = accessor.previous;
        } else {
            accessor.next.previous = accessor.previous;
        }
        accessor.previous = null;
        accessor.next = null;
        count--;
    }
}
