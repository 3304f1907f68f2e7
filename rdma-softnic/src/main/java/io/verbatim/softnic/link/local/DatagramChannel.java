package io.verbatim.softnic.link.local;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.ByteOrder.BIG_ENDIAN;

import io.verbatim.CompletionStatus;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairType;
import io.verbatim.Transport;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Channel;
import io.verbatim.softnic.adapter.Counter;
import io.verbatim.softnic.adapter.Message;
import io.verbatim.softnic.adapter.Requester;
import io.verbatim.softnic.adapter.Responder;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.softnic.adapter.Verdict;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * The sending side of a UD queue pair. A global route gives the receiver this header, big-endian ({@code ibv_grh}):
 *
 * <pre>
 * 0                            4          6      7      8            24                40
 * +----------------------------+----------+------+------+------------+-----------------+
 * | version, class, flow label | length   | next | hops | source GID | destination GID |
 * +----------------------------+----------+------+------+------------+-----------------+
 * </pre>
 */
final class DatagramChannel implements Channel {
    private static final ValueLayout.OfShort BE16 = JAVA_SHORT.withOrder(BIG_ENDIAN);
    private static final ValueLayout.OfInt BE32 = JAVA_INT.withOrder(BIG_ENDIAN);
    private static final ValueLayout.OfLong BE64 = JAVA_LONG.withOrder(BIG_ENDIAN);
    private static final int LENGTH_OFFSET = 4;
    private static final int NEXT_HEADER_OFFSET = 6;
    private static final int HOPS_OFFSET = 7;
    private static final int SOURCE_OFFSET = 8;
    private static final int DESTINATION_OFFSET = 24;
    private static final int VERSION_6 = 6 << 28;
    private static final int CLASS_SHIFT = 20;
    private static final byte NEXT_IS_TRANSPORT = 0x1b;
    private static final byte NEXT_IS_UDP = 17;
    private static final int UDP_HEADER_BYTES = 8;
    /** The base and datagram transport headers, and the CRC. */
    private static final int TRANSPORT_BYTES = 12 + 8 + 4;

    private final LocalLink link;
    private final SoftQueuePair queuePair;
    private final Message arriving = new Message();
    private final MemorySegment header = Arena.ofAuto().allocate(Responder.ROUTING_HEADER_BYTES, Long.BYTES);
    private final Buffers headerBuffers = new Buffers().wrap(header, 0, header.byteSize());

    DatagramChannel(LocalLink link, SoftQueuePair queuePair) {
        this.link = link;
        this.queuePair = queuePair;
    }

    @Override
    public boolean transmit(SendEntry request) {
        Requester requester = queuePair.requester();
        Buffers payload = requester.buffersOf(request, 0, request.length());
        if (payload == null || deliver(request.message(), payload) == Verdict.CALLER_FAULT) {
            requester.abandon(request, CompletionStatus.LOC_PROT_ERR);
        } else {
            requester.acknowledge(request.sequence());
        }
        return true;
    }

    private Verdict deliver(Message leaving, Buffers payload) {
        LocalLink far = leaving.global ? LocalLink.at(leaving.gidHigh, leaving.gidLow) : LocalLink.at(leaving.lid);
        SoftQueuePair peer = far == null ? null : far.adapter.queuePair(leaving.queuePair);
        if (far == null || peer == null || peer.type() != QueuePairType.UD) {
            link.adapter.count(Counter.MESSAGES_DROPPED);
            return Verdict.DROPPED;
        }
        arriving.operation = leaving.operation;
        arriving.solicited = leaving.solicited;
        arriving.immediate = leaving.immediate;
        arriving.queueKey = leaving.queueKey;
        arriving.queuePair = queuePair.number();
        arriving.lid = far.port().lid() == 0 ? 0 : link.port().lid();
        arriving.serviceLevel = leaving.serviceLevel;
        if (leaving.global) {
            writeHeader(leaving, far.adapter.transport() == Transport.ROCE);
        }
        synchronized (peer.responder()) {
            return peer.responder().datagram(arriving, leaving.global ? headerBuffers : null, payload);
        }
    }

    private void writeHeader(Message leaving, boolean overUdp) {
        long padded = (leaving.length + Integer.BYTES - 1) & -Integer.BYTES;
        long length = padded + TRANSPORT_BYTES + (leaving.operation.hasImmediate() ? Integer.BYTES : 0)
                + (overUdp ? UDP_HEADER_BYTES : 0);
        header.set(BE32, 0, VERSION_6 | leaving.trafficClass << CLASS_SHIFT | leaving.flowLabel);
        header.set(BE16, LENGTH_OFFSET, (short) length);
        header.set(JAVA_BYTE, NEXT_HEADER_OFFSET, overUdp ? NEXT_IS_UDP : NEXT_IS_TRANSPORT);
        header.set(JAVA_BYTE, HOPS_OFFSET, (byte) leaving.hopLimit);
        header.set(BE64, SOURCE_OFFSET, LocalLink.GID_PREFIX);
        header.set(BE64, SOURCE_OFFSET + Long.BYTES, link.gidLow);
        header.set(BE64, DESTINATION_OFFSET, leaving.gidHigh);
        header.set(BE64, DESTINATION_OFFSET + Long.BYTES, leaving.gidLow);
    }

    @Override
    public void rewind() {
        // Nothing is kept between calls.
    }

    @Override
    public void modified(QueuePairChange change) {
        // Each datagram carries its own path.
    }

    @Override
    public void close() {
        // It holds nothing.
    }
}
