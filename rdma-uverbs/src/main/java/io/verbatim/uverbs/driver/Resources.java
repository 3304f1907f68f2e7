package io.verbatim.uverbs.driver;

import io.verbatim.uverbs.DmaBuffer;
import io.verbatim.uverbs.Mmio;
import io.verbatim.uverbs.Uverbs;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What one device or queue owns. When its owner closes, or fails to be built, the kernel's object is destroyed first
 * and the rest is then released, newest first. So no memory is freed while the device may touch it, and a driver needs
 * no clean-up code of its own.
 */
public final class Resources {
    private static final Logger LOG = LoggerFactory.getLogger(Resources.class);

    private final Uverbs uverbs;
    private final Deque<Runnable> releases = new ArrayDeque<>();
    private @Nullable Runnable destruction;

    Resources(Uverbs uverbs) {
        this.uverbs = uverbs;
    }

    /** See {@link Uverbs#allocateDma}. */
    public MemorySegment allocateDma(long bytes) {
        return own(uverbs.allocateDma(bytes));
    }

    /** See {@link DoorbellRecords#allocate}. */
    public MemorySegment allocateRecord(DoorbellRecords records) {
        return own(records.allocate());
    }

    /** See {@link Uverbs#mapMemory}. */
    public MemorySegment mapMemory(long offset, long length) {
        return own(uverbs.mapMemory(offset, length));
    }

    /** See {@link Uverbs#mapRegisters}. */
    public Mmio mapRegisters(long offset, long length) {
        Mmio registers = uverbs.mapRegisters(offset, length);
        onRelease(registers::close);
        return registers;
    }

    /** Adds a step of the driver's own, such as leaving a table or giving back a shared register. */
    public synchronized void onRelease(Runnable step) {
        releases.push(step);
    }

    synchronized void destroyWith(Runnable command) {
        destruction = command;
    }

    /** Runs a driver's constructor, and undoes its work if it throws. */
    <T> T build(Supplier<T> constructor) {
        try {
            return constructor.get();
        } catch (RuntimeException | Error failure) {
            try {
                close();
            } catch (RuntimeException also) {
                failure.addSuppressed(also);
            }
            throw failure;
        }
    }

    /** If the kernel refuses, this throws and nothing has been released. */
    synchronized void destroyInKernel() {
        if (destruction != null) {
            destruction.run();
            destruction = null;
        }
    }

    synchronized void close() {
        destroyInKernel();
        while (!releases.isEmpty()) {
            try {
                releases.pop().run();
            } catch (RuntimeException failure) {
                LOG.warn("Could not release a resource of {}", uverbs.identity().name(), failure);
            }
        }
    }

    private MemorySegment own(DmaBuffer buffer) {
        onRelease(buffer::close);
        return buffer.segment();
    }
}
