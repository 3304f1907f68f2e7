package io.verbatim.softnic.link.roce;

import io.verbatim.softnic.link.EventCounts;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedSelectorException;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A bad network between two devices, each of which takes the relay's side that faces it for its peer. It stands outside
 * both, so it can also spoil the traffic of the kernel's rxe.
 */
final class Relay implements AutoCloseable {
    /** The shares of packets that are lost, sent twice, and overtaken by the next. */
    record Faults(double loss, double duplication, double reordering) {
    }

    private final EventCounts<PacketEvent> counts = new EventCounts<>(PacketEvent.class);
    private final AtomicLong lost = new AtomicLong();
    private final Faults faults;
    private final List<Wire> wires;

    Relay(Endpoint first, Endpoint facingFirst, Endpoint second, Endpoint facingSecond, Faults faults)
            throws IOException {
        this.faults = faults;
        wires = List.of(Wire.open(facingFirst, counts), Wire.open(facingSecond, counts));
        Thread.ofPlatform().daemon().start(() -> forward(wires.get(0), wires.get(1), second, new SplittableRandom(1)));
        Thread.ofPlatform().daemon().start(() -> forward(wires.get(1), wires.get(0), first, new SplittableRandom(2)));
    }

    long lost() {
        return lost.get();
    }

    private void forward(Wire in, Wire out, Endpoint to, SplittableRandom random) {
        InvariantCrc crc = new InvariantCrc();
        ByteBuffer packet = ByteBuffer.allocateDirect(Packet.MOST_BYTES);
        ByteBuffer overtaken = ByteBuffer.allocateDirect(Packet.MOST_BYTES).limit(0);
        try {
            while (true) {
                if (in.receive(packet) == null) {
                    in.await();
                } else if (random.nextDouble() < faults.loss) {
                    lost.incrementAndGet();
                } else {
                    crc.seal(packet, out.local, to);
                    if (overtaken.limit() == 0 && random.nextDouble() < faults.reordering) {
                        overtaken.clear().put(packet.position(0)).flip();
                        continue;
                    }
                    out.send(packet, to);
                    if (random.nextDouble() < faults.duplication) {
                        out.send(packet, to);
                    }
                    if (overtaken.limit() > 0) {
                        out.send(overtaken, to);
                        overtaken.limit(0);
                    }
                }
            }
        } catch (IOException | ClosedSelectorException ended) {
            if (in.isOpen()) {
                throw new IllegalStateException("The relay broke", ended);
            }
        }
    }

    @Override
    public void close() {
        wires.forEach(Wire::close);
    }
}
