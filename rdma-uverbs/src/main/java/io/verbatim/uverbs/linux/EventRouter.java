package io.verbatim.uverbs.linux;

import io.verbatim.AsyncEvent;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.spi.DeviceEvents;
import io.verbatim.spi.QueueOwner;
import io.verbatim.spi.linux.Errno;
import io.verbatim.spi.linux.VerbsCodes;
import io.verbatim.uverbs.linux.DeviceAbi.AsyncEventRecord;
import io.verbatim.uverbs.linux.DeviceAbi.CompletionEventRecord;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.ToIntFunction;

/**
 * Takes asynchronous events and completion events to the objects that they concern. The kernel names an object by a
 * token of ours. Tokens are never reused, so an event that outlives its object finds nobody.
 */
final class EventRouter {
    private final Map<Long, QueueOwner> owners = new ConcurrentHashMap<>();
    private final Map<Integer, Long> tokensByHandle = new ConcurrentHashMap<>();
    private final AtomicLong lastToken = new AtomicLong();
    private final AtomicBoolean failed = new AtomicBoolean();
    private final DeviceEvents device;

    EventRouter(DeviceEvents device) {
        this.device = device;
    }

    /** Runs a command that creates a queue, giving it the token under which {@code owner} gets the queue's events. */
    <T> T create(QueueOwner owner, LongFunction<T> command, ToIntFunction<T> handleOf) {
        long token = lastToken.incrementAndGet();
        owners.put(token, owner);
        try {
            T created = command.apply(token);
            tokensByHandle.put(handleOf.applyAsInt(created), token);
            return created;
        } catch (RuntimeException refused) {
            owners.remove(token);
            throw refused;
        }
    }

    void destroyed(int handle) {
        Long token = tokensByHandle.remove(handle);
        if (token != null) {
            owners.remove(token);
        }
    }

    /** Reports the device's failure or removal once, however many files tell of it. */
    void deviceFailed() {
        if (failed.compareAndSet(false, true)) {
            device.raise(AsyncEvent.Type.DEVICE_FATAL, 0);
        }
    }

    EventLoop.Reader asyncEvents(int descriptor) {
        return reader(descriptor, AsyncEventRecord.STRUCT,
                event -> VerbsCodes.asyncEvent(AsyncEventRecord.EVENT_TYPE.get(event))
                        .ifPresent(type -> raise(type, AsyncEventRecord.ELEMENT.getLong(event))));
    }

    EventLoop.Reader completionEvents(int descriptor) {
        return reader(descriptor, CompletionEventRecord.STRUCT, event -> {
            if (owners.get(CompletionEventRecord.CQ_HANDLE.getLong(event)) instanceof CompletionQueueOwner owner) {
                owner.notified();
            }
        });
    }

    private void raise(AsyncEvent.Type type, long element) {
        switch (type) {
            case DEVICE_FATAL -> deviceFailed();
            case PORT_ACTIVE, PORT_DOWN, PORT_CHANGED -> device.raise(type, (int) element);
            default -> {
                QueueOwner owner = owners.get(element);
                if (owner != null) {
                    owner.raise(type);
                }
            }
        }
    }

    private EventLoop.Reader reader(int descriptor, Struct layout, Consumer<MemorySegment> handler) {
        Arena arena = Arena.ofAuto();
        MemorySegment event = layout.allocate(arena);
        MemorySegment callState = Libc.callState(arena);
        return () -> {
            long result;
            while ((result = Libc.read(callState, descriptor, event)) > 0) {
                handler.accept(event);
            }
            if (result != -Errno.EAGAIN) {
                deviceFailed();
            }
            return result == -Errno.EAGAIN;
        };
    }
}
