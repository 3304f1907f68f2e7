package io.verbatim;

/** What an application expects to need, for {@link Rdma#plan}. Immutable. */
public final class Demand {
    private final int queuePairs;
    private final int sendDepth;
    private final int receiveDepth;

    private Demand(int queuePairs, int sendDepth, int receiveDepth) {
        this.queuePairs = Require.range("The number of queue pairs", queuePairs, 1, Integer.MAX_VALUE);
        this.sendDepth = Require.range("The send depth", sendDepth, 1, Integer.MAX_VALUE);
        this.receiveDepth = Require.range("The receive depth", receiveDepth, 1, Integer.MAX_VALUE);
    }

    /** That many RC queue pairs with the defaults of {@link QueuePairSpec}. */
    public static Demand ofQueuePairs(int count) {
        return new Demand(count, QueuePairSpec.DEFAULT_DEPTH, QueuePairSpec.DEFAULT_DEPTH);
    }

    public Demand withDepths(int send, int receive) {
        return new Demand(queuePairs, send, receive);
    }

    public int queuePairs() {
        return queuePairs;
    }

    public int sendDepth() {
        return sendDepth;
    }

    public int receiveDepth() {
        return receiveDepth;
    }

    @Override
    public String toString() {
        return queuePairs + " queue pairs, depths " + sendDepth + "/" + receiveDepth;
    }
}
