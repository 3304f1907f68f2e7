package io.verbatim.ibverbs;

import io.verbatim.AsyncEvent;
import io.verbatim.ibverbs.abi.Call;
import io.verbatim.ibverbs.abi.DeviceStructs.AsyncEventStruct;
import io.verbatim.ibverbs.abi.DeviceStructs.CompChannel;
import io.verbatim.ibverbs.abi.DeviceStructs.IbvContext;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.spi.DeviceEvents;
import io.verbatim.spi.QueueOwner;
import io.verbatim.spi.linux.VerbsCodes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a device's completion channel and asynchronous events, and gives each to the object that it names. Each is
 * acknowledged at once: until then its object cannot be destroyed, which also keeps the address from being reused.
 */
final class EventRouter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(EventRouter.class);

    private final Context context;
    private final DeviceEvents deviceEvents;
    private final Handle channel;
    private final EventThread thread;
    private final Map<Long, QueueOwner> queues = new ConcurrentHashMap<>();
    private final AtomicBoolean dead = new AtomicBoolean();
    // Only the event thread uses these.
    private final MemorySegment asyncEvent = AsyncEventStruct.STRUCT.allocate(Arena.ofAuto());
    private final MemorySegment queueAndContext = Arena.ofAuto().allocate(ValueLayout.JAVA_LONG, 2);

    EventRouter(Context context, DeviceEvents deviceEvents) {
        this.context = context;
        this.deviceEvents = deviceEvents;
        channel = context.handle().create(context.its("a completion channel"), Call.IBV_CREATE_COMP_CHANNEL::attempt,
                Call.IBV_DESTROY_COMP_CHANNEL::attempt);
        try {
            thread = new EventThread(context.name(), this::sourceFailed);
        } catch (RuntimeException e) {
            channel.close();
            throw e;
        }
        try {
            watch(CompChannel.FD.get(CompChannel.PREFIX.at(channel.address())), this::readNotification);
            watch(IbvContext.ASYNC_FD.get(IbvContext.PREFIX.at(context.handle().address())), this::readAsyncEvent);
            thread.start();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    Handle channel() {
        return channel;
    }

    void watch(int descriptor, EventThread.Source source) {
        thread.watch(descriptor, source);
    }

    /** Routes a queue's events to {@code owner}, which for a completion queue is a {@link CompletionQueueOwner}. */
    void add(Handle queue, QueueOwner owner) {
        queues.put(queue.address(), owner);
    }

    void remove(Handle queue, QueueOwner owner) {
        queues.remove(queue.address(), owner);
    }

    /** Reports, once, that the device has failed or is being removed. */
    void deviceDied() {
        if (!dead.getAndSet(true)) {
            deviceEvents.raise(AsyncEvent.Type.DEVICE_FATAL, 0);
        }
    }

    boolean isDead() {
        return dead.get();
    }

    @Override
    public void close() {
        thread.close();
        channel.close();
    }

    private long readNotification() {
        long result = channel.attempt(Call.IBV_GET_CQ_EVENT, queueAndContext.address(),
                queueAndContext.address() + Long.BYTES);
        if (result == 0) {
            long queue = queueAndContext.get(ValueLayout.JAVA_LONG, 0);
            QueueOwner owner = queues.get(queue);
            Call.IBV_ACK_CQ_EVENTS.attempt(queue, 1);
            if (owner instanceof CompletionQueueOwner completions) {
                completions.notified();
            }
        }
        return result;
    }

    private long readAsyncEvent() {
        long result = context.handle().attempt(Call.IBV_GET_ASYNC_EVENT, asyncEvent.address());
        if (result == 0) {
            QueueOwner owner = queues.get(AsyncEventStruct.OBJECT.get(asyncEvent));
            Call.IBV_ACK_ASYNC_EVENT.attempt(asyncEvent.address());
            VerbsCodes.asyncEvent(AsyncEventStruct.EVENT_TYPE.get(asyncEvent)).ifPresent(type -> route(type, owner));
        }
        return result;
    }

    private void route(AsyncEvent.Type type, @Nullable QueueOwner owner) {
        switch (type) {
            case DEVICE_FATAL -> deviceDied();
            case PORT_ACTIVE, PORT_DOWN, PORT_CHANGED ->
                    deviceEvents.raise(type, AsyncEventStruct.PORT_NUM.get(asyncEvent));
            default -> {
                if (owner != null) {
                    owner.raise(type);
                }
            }
        }
    }

    /** Events may be lost from now on, so waiting on this device could hang: declare it dead instead. */
    private void sourceFailed(RuntimeException cause) {
        if (!isDead()) {
            LOG.warn("Events of {} can no longer be read", context.name(), cause);
        }
        deviceDied();
    }
}
