package io.verbatim.softnic.kernel;

import io.verbatim.spi.linux.Errno;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One context's objects of one kind, by handle. Like the kernel's, it refuses an unknown handle, and the destruction of
 * an object that another uses. The device's monitor guards it.
 */
final class HandleTable<T> {
    private final KernelDevice device;
    private final String kind;
    private final Map<Integer, Slot<T>> slots = new LinkedHashMap<>();
    private int nextHandle;

    /** An object's place in its table, by which another says that it uses it. */
    static final class Slot<T> {
        final T object;
        private final Runnable destroyer;
        private final List<Slot<?>> used;
        private int users;

        private Slot(T object, Runnable destroyer, List<Slot<?>> used) {
            this.object = object;
            this.destroyer = destroyer;
            this.used = used;
        }
    }

    HandleTable(KernelDevice device, String kind) {
        this.device = device;
        this.kind = kind;
    }

    /** Returns the handle. */
    int add(T object, Runnable destroyer, List<Slot<?>> used) {
        while (slots.containsKey(nextHandle)) {
            nextHandle++;
        }
        put(nextHandle, object, destroyer, used);
        return nextHandle++;
    }

    void put(int handle, T object, Runnable destroyer, List<Slot<?>> used) {
        used.forEach(slot -> slot.users++);
        slots.put(handle, new Slot<>(object, destroyer, used));
    }

    Slot<T> slot(int handle) {
        Slot<T> slot = slots.get(handle);
        if (slot == null) {
            throw device.refusal(Errno.EINVAL, "use " + kind + " " + handle, "this context has no such handle");
        }
        return slot;
    }

    T get(int handle) {
        return slot(handle).object;
    }

    void destroy(int handle) {
        Slot<T> slot = slot(handle);
        if (slot.users > 0) {
            throw device.refusal(Errno.EBUSY, "destroy " + kind + " " + handle,
                    slot.users + " objects still use it. Destroy them first");
        }
        slot.destroyer.run();
        slots.remove(handle);
        slot.used.forEach(each -> each.users--);
    }

    void destroyAll() {
        List.copyOf(slots.keySet()).forEach(this::destroy);
    }
}
