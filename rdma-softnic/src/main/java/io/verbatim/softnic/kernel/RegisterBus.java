package io.verbatim.softnic.kernel;

import io.verbatim.softnic.adapter.Adapter;
import io.verbatim.softnic.adapter.Scheduler.Timer;
import io.verbatim.uverbs.RegisterSink;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Carries register stores to a model: at once, or in order and later on the device's thread, as posted writes reach a
 * real device. What the model throws becomes a device fault.
 */
final class RegisterBus {
    private static final int QUEUED_STORES = 4096;
    /** So that a busy driver does not keep the device's thread from its timers. */
    private static final int STORES_PER_TURN = 1024;

    private enum Kind {
        STORE_32, STORE_64, FLUSH
    }

    private static final class Store {
        @Nullable
        RegisterSink sink;
        Kind kind = Kind.FLUSH;
        long offset;
        long bytes;
    }

    private final Adapter adapter;
    /** Empty unless the model has a thread. Its monitor guards the two counts. */
    private final Store[] queue;
    /** Held while stores are taken from the queue and delivered, which keeps them in order. */
    private final Object delivering = new Object();
    private final Timer turn;
    private long queued;
    private long taken;

    RegisterBus(Adapter adapter, boolean threaded) {
        this.adapter = adapter;
        queue = Stream.generate(Store::new).limit(threaded ? QUEUED_STORES : 0).toArray(Store[]::new);
        turn = adapter.scheduler().newTimer(this::takeTurn);
    }

    boolean isThreaded() {
        return queue.length > 0;
    }

    /** The driver's end of a page whose device end is {@code model}. */
    RegisterSink connect(RegisterSink model) {
        return new RegisterSink() {
            @Override
            public void store32(long offset, int bytes) {
                post(model, Kind.STORE_32, offset, bytes);
            }

            @Override
            public void store64(long offset, long bytes) {
                post(model, Kind.STORE_64, offset, bytes);
            }

            @Override
            public void flush() {
                post(model, Kind.FLUSH, 0, 0);
            }
        };
    }

    /** Delivers every store that was made before this call. */
    void drain() {
        if (isThreaded()) {
            deliverQueued(QUEUED_STORES);
        }
    }

    private void post(RegisterSink sink, Kind kind, long offset, long bytes) {
        if (!isThreaded()) {
            deliver(sink, kind, offset, bytes);
            return;
        }
        while (!enqueue(sink, kind, offset, bytes)) {
            deliverQueued(STORES_PER_TURN);
        }
        turn.runWithin(0);
    }

    private boolean enqueue(RegisterSink sink, Kind kind, long offset, long bytes) {
        synchronized (queue) {
            if (queued - taken == queue.length) {
                return false;
            }
            Store store = queue[(int) (queued++ % queue.length)];
            store.sink = sink;
            store.kind = kind;
            store.offset = offset;
            store.bytes = bytes;
            return true;
        }
    }

    private void takeTurn() {
        if (deliverQueued(STORES_PER_TURN)) {
            turn.runWithin(0);
        }
    }

    /** Returns whether more may be left. */
    private boolean deliverQueued(int most) {
        synchronized (delivering) {
            for (int i = 0; i < most; i++) {
                Store store;
                synchronized (queue) {
                    if (taken == queued) {
                        return false;
                    }
                    store = queue[(int) (taken % queue.length)];
                }
                deliver(Objects.requireNonNull(store.sink), store.kind, store.offset, store.bytes);
                synchronized (queue) {
                    store.sink = null;
                    taken++;
                }
            }
            return true;
        }
    }

    private void deliver(RegisterSink sink, Kind kind, long offset, long bytes) {
        try {
            switch (kind) {
                case STORE_32 -> sink.store32(offset, (int) bytes);
                case STORE_64 -> sink.store64(offset, bytes);
                case FLUSH -> sink.flush();
            }
        } catch (RuntimeException fault) {
            adapter.reportFault(kind == Kind.FLUSH
                    ? "A run of register stores"
                    : "The register store at offset 0x" + Long.toHexString(offset), fault);
        }
    }
}
