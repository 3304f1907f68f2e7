package io.verbatim.softnic.link.local;

import io.verbatim.ConnectionOptions;
import io.verbatim.Transport;
import io.verbatim.softnic.adapter.ManagedQueuePair;
import io.verbatim.softnic.adapter.ManagedQueuePair.Agreement;
import java.nio.ByteBuffer;
import java.util.concurrent.ThreadLocalRandom;

/** What one end of a managed connection tells the other about its queue pair. */
record Offer(int queuePair, int firstSequence, int readDepth, int rnrRetryCount) {
    private static final int NUMBERS = 1 << 24;

    static Offer of(ManagedQueuePair queuePair, ConnectionOptions options) {
        return new Offer(queuePair.queuePair().number(), ThreadLocalRandom.current().nextInt(NUMBERS),
                queuePair.readDepth(options), options.rnrRetryCount());
    }

    static Offer decode(ByteBuffer body) {
        Offer offer = new Offer(body.getInt(), body.getInt(), Byte.toUnsignedInt(body.get()),
                Byte.toUnsignedInt(body.get()));
        if (Integer.compareUnsigned(offer.queuePair | offer.firstSequence, NUMBERS) >= 0
                || offer.rnrRetryCount > ConnectionOptions.RNR_RETRY_FOREVER) {
            throw new PeerFault("it made the impossible " + offer);
        }
        return offer;
    }

    ByteBuffer encode(ByteBuffer body) {
        return body.putInt(queuePair).putInt(firstSequence).put((byte) readDepth).put((byte) rnrRetryCount);
    }

    /** The terms for the end that made this offer. */
    Agreement agree(Identity self, Identity peer, Offer theirs) {
        boolean iwarp = self.transport() == Transport.IWARP || peer.transport() == Transport.IWARP;
        return new Agreement(self.pathTo(peer), LocalLink.MTU, theirs.queuePair, firstSequence, theirs.firstSequence,
                Math.min(readDepth, theirs.readDepth), iwarp ? 0 : theirs.rnrRetryCount);
    }
}
