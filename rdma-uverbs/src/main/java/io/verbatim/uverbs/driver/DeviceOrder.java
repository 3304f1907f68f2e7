package io.verbatim.uverbs.driver;

import java.lang.invoke.VarHandle;

/**
 * Barriers between a driver and its device, named for their jobs. On x86-64 all but {@link #beforeWriteCombining()}
 * only restrain the JIT and cost no instruction. They are not proven elsewhere: JVM fences order processors, while a
 * device on AArch64 needs outer-shareable barriers, which is why the hardware backend refuses that architecture.
 *
 * <p>A barrier does not keep the JIT from dropping a plain access. Write doorbell records and ownership words with
 * {@code setOpaque} or stronger, and read ownership with {@code getAcquire}.
 */
public final class DeviceOrder {
    private DeviceOrder() {
    }

    /** Orders a descriptor's body before the store that makes it valid, which a prefetching device may see at once. */
    public static void beforeMarkingValid() {
        VarHandle.storeStoreFence();
    }

    /** Orders ring memory before a doorbell record, or either before a store to an uncached register. */
    public static void beforeDoorbell() {
        VarHandle.storeStoreFence();
    }

    /** Orders ring memory and doorbell records before stores to a write-combining page, which could overtake them. */
    public static void beforeWriteCombining() {
        VarHandle.fullFence();
    }

    /** Orders the read of an entry's ownership before the reads of its other fields, which could else be stale. */
    public static void afterOwnershipCheck() {
        VarHandle.loadLoadFence();
    }

    /** Orders the reads of an entry before the store that lets the device overwrite it. */
    public static void beforeReleasingEntries() {
        VarHandle.releaseFence();
    }
}
