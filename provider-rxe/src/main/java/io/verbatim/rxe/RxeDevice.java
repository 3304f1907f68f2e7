package io.verbatim.rxe;

import io.verbatim.Capabilities;
import io.verbatim.Limit;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.driver.AddressHandleCreation;
import io.verbatim.uverbs.driver.CompletionQueueCreation;
import io.verbatim.uverbs.driver.DeviceCreation;
import io.verbatim.uverbs.driver.NumberTable;
import io.verbatim.uverbs.driver.QueuePairCreation;
import io.verbatim.uverbs.driver.SharedReceiveQueueCreation;
import io.verbatim.uverbs.driver.UverbsAddressHandle;
import io.verbatim.uverbs.driver.UverbsCompletionQueue;
import io.verbatim.uverbs.driver.UverbsDevice;
import io.verbatim.uverbs.driver.UverbsQueuePair;
import io.verbatim.uverbs.driver.UverbsSharedReceiveQueue;

/** An open rxe device. */
final class RxeDevice extends UverbsDevice {
    private final NumberTable<RxeQueuePair> queuePairs = new NumberTable<>();

    RxeDevice(DeviceCreation creation) {
        super(creation);
        creation.getContext(VendorData.NONE);
    }

    NumberTable<RxeQueuePair> queuePairs() {
        return queuePairs;
    }

    @Override
    protected void describe(Capabilities.Builder capabilities) {
        // Inline data takes the place of the buffer list.
        capabilities.limit(Limit.INLINE_BYTES, attributes().limit(Limit.SEND_BUFFERS) * Payload.BUFFER_BYTES)
                .limit(Limit.QUEUE_DEPTH, attributes().limit(Limit.QUEUE_DEPTH) - RxeQueuePair.SPARE_SLOTS);
    }

    @Override
    protected UverbsCompletionQueue newCompletionQueue(CompletionQueueCreation creation) {
        return new RxeCompletionQueue(this, creation);
    }

    @Override
    protected UverbsQueuePair newQueuePair(QueuePairCreation creation) {
        return new RxeQueuePair(this, creation);
    }

    @Override
    protected UverbsSharedReceiveQueue newSharedReceiveQueue(SharedReceiveQueueCreation creation) {
        return new RxeSharedReceiveQueue(this, creation);
    }

    @Override
    protected UverbsAddressHandle newAddressHandle(AddressHandleCreation creation) {
        return new RxeAddressHandle(creation);
    }
}
