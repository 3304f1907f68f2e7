package io.verbatim.cli.perf;

import io.verbatim.ReceiveRequest;
import io.verbatim.SendRequest;
import java.util.Arrays;

/**
 * The server of send-bw. A send that finds no receive ends an iWARP connection and stalls any other, so the client
 * waits for credits. Each stands for {@code depth} new receives. Their count is written as one byte, which cannot tear.
 */
final class Sink implements Loop {
    private final Channel channel;
    private final Buffers buffers;
    private final long count;
    private final int window;
    private final ReceiveRequest[] receives;
    private final SendRequest credit;
    private final SendRequest fence;
    private long posted;
    private long credits;

    Sink(Endpoint end, Round round) {
        channel = end.channel();
        buffers = end.buffers();
        count = round.count();
        window = end.setup().receiveDepth();
        receives = new ReceiveRequest[end.setup().depth()];
        Arrays.setAll(receives, i -> i < round.slots()
                ? new ReceiveRequest().receive(buffers.region, buffers.inbox + round.offset(i), round.size())
                : receives[i % round.slots()]);
        credit = new SendRequest().write(buffers.region, Buffers.CREDITS_OUT, 1, end.peer(), Buffers.CREDITS_IN)
                .signaled();
        fence = end.fence();
        while (posted < Math.min(count, window)) {
            postReceives();
        }
    }

    @Override
    public long run() throws InterruptedException {
        while (posted < count) {
            grant();
        }
        channel.awaitReceived(count);
        channel.post(fence);
        channel.awaitCompleted(credits + 1);
        return 0;
    }

    private void grant() throws InterruptedException {
        channel.awaitReceived(posted - window + receives.length);
        postReceives();
        buffers.set(Buffers.CREDITS_OUT, (byte) ++credits);
        channel.post(credit);
    }

    private void postReceives() {
        int size = (int) Math.min(receives.length, count - posted);
        channel.queuePair.postReceive(receives, size);
        posted += size;
    }
}
