package io.verbatim.softnic.link.roce;

import io.verbatim.QueuePairType;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Requester;
import io.verbatim.softnic.adapter.SendEntry;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** Where a packet is put together. Its users hold its monitor from {@link #begin} to {@link #send}. */
final class Outbox {
    private final Wire wire;
    private final ByteBuffer bytes = ByteBuffer.allocateDirect(Packet.MOST_BYTES);
    private final MemorySegment memory = MemorySegment.ofBuffer(bytes);
    private final Packet packet = new Packet();
    private final Buffers payload = new Buffers();
    private final InvariantCrc crc = new InvariantCrc();

    Outbox(Wire wire) {
        this.wire = wire;
    }

    /** Returns the headers, of which the caller sets the extended ones. */
    Packet begin(QueuePairType service, Opcode opcode, int destination, long sequence) {
        packet.service = service;
        packet.opcode = opcode;
        packet.destination = destination;
        packet.sequence = (int) sequence;
        packet.ackRequested = false;
        packet.message.solicited = false;
        packet.payloadBytes = 0;
        return packet;
    }

    /** Makes room for a payload, which the caller copies there. */
    Buffers payload(int length) {
        packet.payloadBytes = length;
        return payload.wrap(memory, packet.headerBytes(), length);
    }

    /** Makes part of a request's own memory the payload, or returns false if the request may not read it. */
    boolean gather(Requester requester, SendEntry request, long from, int length) {
        Buffers source = requester.buffersOf(request, from, length);
        return source != null && source.copyTo(payload(length));
    }

    void send(Endpoint peer) {
        packet.encode(bytes);
        crc.seal(bytes, wire.local, peer);
        wire.send(bytes, peer);
    }
}
