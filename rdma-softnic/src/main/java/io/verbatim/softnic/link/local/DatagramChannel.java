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
import org.jspecify.annotations.Nullable;

/**
 * The link's side of a UD queue pair. A global route gives the receiver this header, big-endian ({@code ibv_grh}):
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
    private final Route.Waiter waiter;
    private final @Nullable Exchange exchange;
    /** Guarded by the responder's lock. */
    private final Buffers arrivingHeader = new Buffers();

    DatagramChannel(LocalLink link, SoftQueuePair queuePair) {
        this.link = link;
        this.queuePair = queuePair;
        waiter = new Route.Waiter(queuePair.requester(), false);
        exchange = link.doorway.open(link); // Any process may send to it from now on.
    }

    /** How many bytes go before the payload in a frame. */
    static int headerBytes(Message datagram) {
        return datagram.global ? Responder.ROUTING_HEADER_BYTES : 0;
    }

    @Override
    public boolean transmit(SendEntry request) {
        Requester requester = queuePair.requester();
        Message leaving = request.message();
        Buffers payload = requester.buffersOf(request, 0, request.length());
        int lid = Identity.lidOf(leaving.global, leaving.gidHigh, leaving.gidLow, leaving.lid);
        LocalLink far = link.neighbour(lid, leaving.global, leaving.gidLow);
        Verdict verdict;
        if (payload == null) {
            verdict = Verdict.CALLER_FAULT;
        } else if (far != null) {
            verdict = deliver(far, leaving, payload);
        } else {
            verdict = exchange == null || lid == 0 ? drop() : publish(waiter.routeTo(exchange, lid), leaving, payload);
        }
        if (verdict == Verdict.NOT_READY) {
            return false;
        }
        if (verdict == Verdict.CALLER_FAULT) {
            requester.abandon(request, CompletionStatus.LOC_PROT_ERR);
        } else {
            requester.acknowledge(request.sequence());
        }
        return true;
    }

    /** Takes a datagram from another process, under the responder's lock. */
    void receive(Identity sender, RequestFrame frame) {
        Message message = frame.message;
        message.lid = link.identity.portLid() == 0 ? 0 : sender.portLid();
        int skipped = headerBytes(message);
        queuePair.responder().datagram(message, message.global ? frame.payload(0, skipped, arrivingHeader) : null,
                frame.payload(skipped, frame.payloadBytes - skipped));
    }

    /** Sends to another process. {@code NOT_READY} means that the requester will be resumed. */
    private Verdict publish(Route route, Message leaving, Buffers payload) {
        synchronized (route) {
            Route.Admission admission = route.admit(waiter);
            if (admission == Route.Admission.DEFERRED) {
                return Verdict.NOT_READY;
            }
            if (admission == Route.Admission.LOST || !route.peer().answersTo(leaving.global, leaving.gidLow)) {
                return drop();
            }
            RequestFrame frame = route.request;
            int skipped = headerBytes(leaving);
            if (leaving.global) {
                writeHeader(leaving, route.peer().transport() == Transport.ROCE);
                headerBuffers.copyTo(frame.payload(0, skipped));
            }
            if (!payload.copyTo(frame.payload(skipped, (int) payload.length()))) {
                return Verdict.CALLER_FAULT;
            }
            frame.quiet = false;
            frame.lent = false;
            frame.destination = leaving.queuePair;
            frame.source = queuePair.number();
            frame.offset = 0;
            frame.payloadBytes = skipped + (int) payload.length();
            frame.publish(QueuePairType.UD, leaving);
            route.alertPeer();
            return Verdict.ACCEPTED;
        }
    }

    private Verdict drop() {
        link.adapter.count(Counter.MESSAGES_DROPPED);
        return Verdict.DROPPED;
    }

    private Verdict deliver(LocalLink far, Message leaving, Buffers payload) {
        if (far.loses(link.identity)) {
            return Verdict.DROPPED;
        }
        SoftQueuePair peer = far.adapter.queuePair(leaving.queuePair);
        if (peer == null || peer.type() != QueuePairType.UD) {
            return drop();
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
        header.set(BE64, SOURCE_OFFSET, Identity.GID_PREFIX);
        header.set(BE64, SOURCE_OFFSET + Long.BYTES, link.identity.gidLow());
        header.set(BE64, DESTINATION_OFFSET, leaving.gidHigh);
        header.set(BE64, DESTINATION_OFFSET + Long.BYTES, leaving.gidLow);
    }

    @Override
    public void rewind() {
        waiter.forgetRoute();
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
