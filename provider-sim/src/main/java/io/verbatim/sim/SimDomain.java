package io.verbatim.sim;

import io.verbatim.Access;
import io.verbatim.AddressVector;
import io.verbatim.softnic.adapter.Adapter;
import io.verbatim.softnic.adapter.SoftDomain;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.softnic.adapter.SoftSharedQueue;
import io.verbatim.spi.AddressHandleDriver;
import io.verbatim.spi.DomainDriver;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.QueuePairSetup;
import io.verbatim.spi.RegionDriver;
import io.verbatim.spi.SharedReceiveQueueDriver;
import io.verbatim.spi.SharedReceiveQueueSetup;
import io.verbatim.spi.WindowDriver;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Set;

/** A protection domain. */
final class SimDomain implements DomainDriver {
    private final Adapter adapter;
    private final SoftDomain domain;

    SimDomain(Adapter adapter) {
        this.adapter = adapter;
        domain = adapter.allocateDomain();
    }

    @Override
    public MemorySegment allocateMemory(long bytes, Arena arena) {
        return domain.allocateMemory(bytes, arena);
    }

    @Override
    public RegionDriver register(MemorySegment memory, Set<Access> access) {
        return domain.register(memory, access);
    }

    @Override
    public QueuePairDriver createQueuePair(QueuePairSetup setup) {
        SoftSharedQueue shared = setup.sharedReceives() instanceof SimSharedQueue queue ? queue.queue() : null;
        return new SimQueuePair(adapter.createQueuePair(domain,
                () -> new SoftQueuePair.Parts(adapter.freeQueuePairNumber(), setup.type(),
                        ((SimCompletionQueue) setup.sendCompletions()).queue,
                        ((SimCompletionQueue) setup.receiveCompletions()).queue, shared, setup.owner(),
                        new WorkQueues(setup))));
    }

    @Override
    public AddressHandleDriver createAddressHandle(AddressVector path) {
        return domain.createAddressHandle(path);
    }

    @Override
    public WindowDriver allocateWindow() {
        return domain.allocateWindow();
    }

    @Override
    public SharedReceiveQueueDriver createSharedReceiveQueue(SharedReceiveQueueSetup setup) {
        ReceiveRing ring = new ReceiveRing(setup.depth(), setup.buffers());
        return new SimSharedQueue(domain.createSharedQueue(setup.owner(), () -> ring), ring);
    }

    @Override
    public void close() {
        domain.close();
    }
}
