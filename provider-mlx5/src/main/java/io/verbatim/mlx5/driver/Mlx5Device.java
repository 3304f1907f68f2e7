package io.verbatim.mlx5.driver;

import io.verbatim.Capabilities;
import io.verbatim.Feature;
import io.verbatim.Limit;
import io.verbatim.ResourcePool;
import io.verbatim.mlx5.abi.DomainAbi;
import io.verbatim.mlx5.abi.QueuePairAbi;
import io.verbatim.mlx5.abi.RingLimits;
import io.verbatim.spi.Settings;
import io.verbatim.uverbs.DeviceAttributes.Atomics;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.driver.AddressHandleCreation;
import io.verbatim.uverbs.driver.CompletionQueueCreation;
import io.verbatim.uverbs.driver.DeviceCreation;
import io.verbatim.uverbs.driver.NumberTable;
import io.verbatim.uverbs.driver.QueuePairCreation;
import io.verbatim.uverbs.driver.Resources;
import io.verbatim.uverbs.driver.SharedReceiveQueueCreation;
import io.verbatim.uverbs.driver.UverbsAddressHandle;
import io.verbatim.uverbs.driver.UverbsCompletionQueue;
import io.verbatim.uverbs.driver.UverbsDevice;
import io.verbatim.uverbs.driver.UverbsQueuePair;
import io.verbatim.uverbs.driver.UverbsSharedReceiveQueue;
import java.util.BitSet;
import java.util.List;

/** An open mlx5 device, and what its queues share. */
public final class Mlx5Device extends UverbsDevice {
    private final Settings settings;
    private final Context context;
    private final Uars uars;
    private final MaskedAtomicSupport maskedAtomics;
    private final NumberTable<Mlx5QueuePair> queuePairs = new NumberTable<>();
    private final BitSet userIndexes = new BitSet();

    public Mlx5Device(DeviceCreation creation) {
        super(creation);
        settings = creation.settings();
        context = Context.open(creation);
        uars = Uars.of(context, creation);
        maskedAtomics =
                attributes().atomics() == Atomics.NONE ? MaskedAtomicSupport.NONE : MaskedAtomicSupport.query(creation);
    }

    @Override
    protected void describe(Capabilities.Builder capabilities) {
        maskedAtomics.describe(capabilities);
        capabilities.limit(Limit.INLINE_BYTES, QueuePairShape.inlineLimit(limits()))
                // The kernel has no firmware command for the move from RTS to SQD.
                .feature(Feature.SEND_QUEUE_DRAIN, false);
    }

    @Override
    protected UverbsCompletionQueue newCompletionQueue(CompletionQueueCreation creation) {
        return new Mlx5CompletionQueue(this, creation);
    }

    @Override
    protected UverbsQueuePair newQueuePair(QueuePairCreation creation) {
        return new Mlx5QueuePair(this, creation);
    }

    @Override
    protected UverbsSharedReceiveQueue newSharedReceiveQueue(SharedReceiveQueueCreation creation) {
        return new Mlx5SharedReceiveQueue(this, creation);
    }

    @Override
    protected UverbsAddressHandle newAddressHandle(AddressHandleCreation creation) {
        return new Mlx5AddressHandle(this, creation);
    }

    @Override
    protected VendorData domainData() {
        return VendorData.of(0, DomainAbi.REPLY_SIZE);
    }

    @Override
    protected List<ResourcePool> driverPools() {
        return uars.pools();
    }

    /**
     * The kernel demands a user index under CQE version 1, and none under version 0. Polling goes by the queue pair's
     * number, which both versions carry.
     */
    int takeUserIndex(Resources owner) {
        if (!context.hasUserIndexes()) {
            return QueuePairAbi.NO_USER_INDEX;
        }
        int index = userIndexes.nextClearBit(0);
        userIndexes.set(index);
        owner.onRelease(() -> userIndexes.clear(index));
        return index;
    }

    Context context() {
        return context;
    }

    RingLimits limits() {
        return context.limits();
    }

    Uars uars() {
        return uars;
    }

    NumberTable<Mlx5QueuePair> queuePairs() {
        return queuePairs;
    }

    int completionEntrySize() {
        return settings.get(DriverOptions.CQE_SIZE);
    }

    boolean scattersToCqe() {
        return settings.get(DriverOptions.SCATTER_TO_CQE);
    }
}
