package io.verbatim.softnic.adapter;

import io.verbatim.Operation;
import io.verbatim.softnic.model.ReceiveDescriptor;

/** A receive between its fetch and its completion. Its message describes what arrived. */
final class ReceiveEntry extends Entry implements ReceiveDescriptor {
    @Override
    void clear() {
        super.clear();
        message.operation(Operation.SEND);
        message.queuePair = 0;
        message.lid = 0;
        message.serviceLevel = 0;
    }

    @Override
    public int sourceQueuePair() {
        return message.queuePair;
    }

    @Override
    public int sourceLid() {
        return message.lid;
    }

    @Override
    public int serviceLevel() {
        return message.serviceLevel;
    }

    @Override
    public boolean hasRoutingHeader() {
        return message.global;
    }
}
