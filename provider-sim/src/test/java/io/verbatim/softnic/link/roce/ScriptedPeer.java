package io.verbatim.softnic.link.roce;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbatim.QueuePair;
import io.verbatim.softnic.link.EventCounts;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** A peer whose every packet the test writes. Its waits end with the test's timeout. */
final class ScriptedPeer implements AutoCloseable {
    static final int QUEUE_PAIR = 77;

    final Wire wire;
    private final Endpoint device;
    private final Outbox outbox;
    private final ByteBuffer arrived = ByteBuffer.allocateDirect(Packet.MOST_BYTES);

    ScriptedPeer(Endpoint own, Endpoint device) throws IOException {
        this.device = device;
        wire = Wire.open(own, new EventCounts<>(PacketEvent.class));
        outbox = new Outbox(wire);
    }

    void send(QueuePair to, Opcode opcode, int sequence, int payloadBytes, Consumer<Packet> headers) {
        Packet packet = outbox.begin(to.spec().type(), opcode, to.number(), sequence);
        packet.ackRequested = true;
        packet.syndrome = Syndrome.ACK;
        headers.accept(packet);
        outbox.payload(payloadBytes);
        outbox.send(device);
    }

    void send(Mad mad) {
        mad.send(outbox, device);
    }

    Packet next() throws IOException, InterruptedException {
        while (wire.receive(arrived) == null) {
            if (Thread.interrupted()) {
                throw new InterruptedException("No packet came");
            }
            wire.await();
        }
        Packet packet = new Packet();
        assertThat(packet.decode(arrived)).as("decodes").isTrue();
        assertThat(new InvariantCrc().holds(arrived, device, wire.local)).as("its CRC holds").isTrue();
        return packet;
    }

    /** Passes over others, such as copies that a timer sent. */
    Packet next(Opcode opcode, int sequence) throws IOException, InterruptedException {
        Packet packet = next();
        while (packet.opcode != opcode || packet.sequence != sequence) {
            packet = next();
        }
        return packet;
    }

    Mad nextMad() throws IOException, InterruptedException {
        Mad mad = Mad.from(next(), arrived);
        assertThat(mad).as("a management datagram").isNotNull();
        return mad;
    }

    /** Passes over other messages of the connection manager. */
    Mad nextMad(int kind) throws IOException, InterruptedException {
        Mad mad = nextMad();
        while (mad.get(MadField.ATTRIBUTE) != kind) {
            mad = nextMad();
        }
        return mad;
    }

    @Override
    public void close() {
        wire.close();
    }
}
