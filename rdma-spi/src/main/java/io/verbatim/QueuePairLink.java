package io.verbatim;

import io.verbatim.spi.QueuePairOwner;

/** Stands for a queue pair in its driver, so that the SPI's methods stay out of the application's type. */
final class QueuePairLink implements QueuePairOwner {
    final QueuePair queuePair;

    QueuePairLink(QueuePair queuePair) {
        this.queuePair = queuePair;
    }

    @Override
    public void raise(AsyncEvent.Type type) {
        queuePair.control.onEvent(type);
    }
}
