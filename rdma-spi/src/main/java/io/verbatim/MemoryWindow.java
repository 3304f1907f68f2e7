package io.verbatim;

import io.verbatim.spi.WindowBinding;
import io.verbatim.spi.WindowDriver;

/**
 * A type 2 memory window ({@code ibv_mw}): a revocable key to part of a region, good on the queue pair that bound it.
 * Bind it with {@link SendRequest#bind}; a local invalidate or the peer's send with invalidate ends the binding. After
 * a bind has failed or been flushed, close the window and allocate another.
 *
 * <p>Its domain owns it. Thread-safe. A bind that the device refuses completes with
 * {@link CompletionStatus#MW_BIND_ERR}.
 */
public final class MemoryWindow implements AutoCloseable {
    final WindowDriver driver;
    final Lifetime lifetime;
    final ProtectionDomain domain;
    private long address;
    private long size;
    private int key;

    MemoryWindow(ProtectionDomain domain) {
        this.domain = domain;
        driver = domain.driver.allocateWindow();
        key = driver.initialKey();
        lifetime = domain.lifetime.dependent(this, Lifetime.Stage.WINDOW, driver::close);
    }

    public ProtectionDomain domain() {
        return domain;
    }

    /** The key of the last bind that was posted. Each bind gives a new one; they repeat after 256 binds. */
    public synchronized int remoteKey() {
        return key;
    }

    /** The memory and key of the last bind that was posted; empty before the first. */
    public synchronized RemoteMemory remote() {
        return RemoteMemory.of(address, size, key);
    }

    /** Ends any binding ({@code ibv_dealloc_mw}). */
    @Override
    public void close() {
        lifetime.close();
    }

    @Override
    public String toString() {
        return "a memory window of " + domain.device();
    }

    synchronized void bindPosted(WindowBinding binding) {
        address = binding.address();
        size = binding.length();
        key = binding.newKey();
    }
}
