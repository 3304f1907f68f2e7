package io.verbatim.mlx5.abi;

import java.lang.foreign.MemorySegment;

/** How large the firmware lets WQEs and rings be, as the reply to {@code GET_CONTEXT} says. Sizes are in bytes. */
public record RingLimits(int sendWqeSize, int receiveWqeSize, int sendBlocks, int receives, int sharedReceives) {
    /** Those of the emulated adapter, which plans assume too. They were not read from a real one. */
    public static final RingLimits TYPICAL = new RingLimits(1024, 512, 1 << 15, 1 << 15, 1 << 15);
    /** Like {@link #TYPICAL}: the queue pairs of one adapter. */
    public static final int TYPICAL_QUEUE_PAIRS = 1 << 17;

    public static RingLimits decode(MemorySegment reply) {
        return new RingLimits(ContextAbi.MAX_SEND_WQE_SIZE.get(reply), ContextAbi.MAX_RECEIVE_WQE_SIZE.get(reply),
                ContextAbi.MAX_SEND_BLOCKS.get(reply), ContextAbi.MAX_RECEIVES.get(reply),
                ContextAbi.MAX_SHARED_RECEIVES.get(reply));
    }

    public void encode(MemorySegment reply) {
        ContextAbi.MAX_SEND_WQE_SIZE.set(reply, sendWqeSize);
        ContextAbi.MAX_RECEIVE_WQE_SIZE.set(reply, receiveWqeSize);
        ContextAbi.MAX_SEND_BLOCKS.set(reply, sendBlocks);
        ContextAbi.MAX_RECEIVES.set(reply, receives);
        ContextAbi.MAX_SHARED_RECEIVES.set(reply, sharedReceives);
    }
}
