package io.verbatim.softnic.link.roce;

import io.verbatim.ConnectionOptions;
import io.verbatim.Gid;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.internal.TimerCodes;
import java.net.InetSocketAddress;
import java.util.OptionalInt;

/** Makes and reads the messages of InfiniBand's connection manager, addressed by IP as Linux's rdma_cm does. */
final class CmMessages {
    // The attributes that name the messages.
    static final int REQ = 0x10;
    static final int REJ = 0x12;
    static final int REP = 0x13;
    static final int RTU = 0x14;
    static final int DREQ = 0x15;
    static final int DREP = 0x16;

    static final int REQ_DATA_BYTES = 56;
    static final int REP_DATA_BYTES = 196;
    static final int REJ_DATA_BYTES = 148;

    // What a rejection refers to.
    static final int REJECTS_REQ = 0;
    static final int REJECTS_REP = 1;
    static final int REJECTS_OTHER = 2;

    // Why it rejects.
    static final int NO_RESOURCES = 3;
    static final int TIMEOUT = 4;
    static final int UNSUPPORTED = 5;
    static final int INVALID_ID = 6;
    static final int INVALID_SERVICE = 8;
    static final int INVALID_TRANSPORT = 9;
    static final int INVALID_GID = 12;
    static final int INVALID_MTU = 26;
    static final int BY_APPLICATION = 28;

    private static final int CLASS = 0x07;
    private static final int CLASS_VERSION = 2;
    private static final int METHOD_SEND = 0x03;
    /** With the port in its low 16 bits: the port space that rdma_cm calls TCP. */
    private static final long IP_SERVICE = 0x0106_0000;
    private static final int PORT_MASK = 0xffff;
    private static final int TRANSPORT_RC = 0;
    private static final int PERMISSIVE_LID = 0xffff;
    /** Linux's own: 4.3 seconds, 15 times. */
    private static final int RESPONSE_TIMEOUT = 20;
    private static final int MOST_RESENDS = 15;
    /** Code 1 is 256 bytes. */
    private static final int MTU_OF_CODE_0 = 128;
    private static final int IPV4 = 4;
    private static final int IPV6 = 6;

    /**
     * What one end tells the other about its queue pair.
     *
     * @param firstSequence of the packets that it will receive, not of those that it sends
     */
    record Offer(int queuePair, int firstSequence, int responderDepth, int initiatorDepth, int rnrRetryCount) {
        static Offer ofRequest(Mad mad) {
            return new Offer(mad.get(MadField.REQ_QUEUE_PAIR), mad.get(MadField.REQ_FIRST_SEQUENCE),
                    mad.get(MadField.REQ_RESPONDER_DEPTH), mad.get(MadField.REQ_INITIATOR_DEPTH),
                    mad.get(MadField.REQ_RNR_RETRY_COUNT));
        }

        static Offer ofReply(Mad mad) {
            return new Offer(mad.get(MadField.REP_QUEUE_PAIR), mad.get(MadField.REP_FIRST_SEQUENCE),
                    mad.get(MadField.REP_RESPONDER_DEPTH), mad.get(MadField.REP_INITIATOR_DEPTH),
                    mad.get(MadField.REP_RNR_RETRY_COUNT));
        }

        /** With no more reads under way in either direction than both ends allow. */
        Offer within(Offer other) {
            return new Offer(queuePair, firstSequence, Math.min(responderDepth, other.initiatorDepth),
                    Math.min(initiatorDepth, other.responderDepth), rnrRetryCount);
        }
    }

    private CmMessages() {
    }

    static boolean isConnectionManagement(Mad mad) {
        return mad.isOf(CLASS, CLASS_VERSION) && mad.get(MadField.METHOD) == METHOD_SEND;
    }

    static Mad of(int kind, long transaction, int senderId, int receiverId) {
        return Mad.of(CLASS, CLASS_VERSION, METHOD_SEND, kind).set(MadField.TRANSACTION, transaction)
                .set(MadField.SENDER_ID, senderId).set(MadField.RECEIVER_ID, receiverId);
    }

    /** A message back to the sender of another, in the same transaction. */
    static Mad answering(Mad received, int kind, int senderId) {
        return of(kind, received.getLong(MadField.TRANSACTION), senderId, received.get(MadField.SENDER_ID));
    }

    static Mad rejecting(Mad received, int senderId, int reason) {
        return answering(received, REJ, senderId).set(MadField.REJ_REASON, reason).set(MadField.REJ_MESSAGE,
                received.get(MadField.ATTRIBUTE) == REQ ? REJECTS_REQ : REJECTS_REP);
    }

    /** Linux finds a request that it has not answered by the sender's ID and GUID. */
    static Mad withdrawing(Mad request) {
        return of(REJ, request.getLong(MadField.TRANSACTION), request.get(MadField.SENDER_ID), 0)
                .set(MadField.REJ_MESSAGE, REJECTS_OTHER).set(MadField.REJ_REASON, TIMEOUT)
                .set(MadField.REJ_DETAIL_BYTES, Long.BYTES)
                .set(MadField.REJ_DETAIL, request.getLong(MadField.REQ_GUID));
    }

    static Mad request(int id, InetSocketAddress from, InetSocketAddress to, int mtu, Offer offer,
            ConnectionOptions options) {
        Gid sender = Gid.of(from.getAddress());
        Gid receiver = Gid.of(to.getAddress());
        return of(REQ, Integer.toUnsignedLong(id), id, 0).set(MadField.REQ_SERVICE, IP_SERVICE | to.getPort())
                .set(MadField.REQ_GUID, guid(sender)).set(MadField.REQ_QUEUE_PAIR, offer.queuePair)
                .set(MadField.REQ_FIRST_SEQUENCE, offer.firstSequence)
                .set(MadField.REQ_RESPONDER_DEPTH, offer.responderDepth)
                .set(MadField.REQ_INITIATOR_DEPTH, offer.initiatorDepth)
                .set(MadField.REQ_RNR_RETRY_COUNT, offer.rnrRetryCount)
                .set(MadField.REQ_RETRY_COUNT, options.retryCount())
                .set(MadField.REQ_ACK_TIMEOUT, TimerCodes.ackTimeoutCode(options.ackTimeout()))
                .set(MadField.REQ_REMOTE_RESPONSE_TIMEOUT, RESPONSE_TIMEOUT)
                .set(MadField.REQ_LOCAL_RESPONSE_TIMEOUT, RESPONSE_TIMEOUT).set(MadField.REQ_MOST_RESENDS, MOST_RESENDS)
                .set(MadField.REQ_PARTITION, Packet.DEFAULT_PARTITION)
                .set(MadField.REQ_MTU, Integer.numberOfTrailingZeros(mtu / MTU_OF_CODE_0))
                .set(MadField.REQ_SENDER_LID, PERMISSIVE_LID).set(MadField.REQ_RECEIVER_LID, PERMISSIVE_LID)
                .set(MadField.REQ_SENDER_GID_HIGH, sender.high()).set(MadField.REQ_SENDER_GID_LOW, sender.low())
                .set(MadField.REQ_RECEIVER_GID_HIGH, receiver.high()).set(MadField.REQ_RECEIVER_GID_LOW, receiver.low())
                .set(MadField.REQ_HOP_LIMIT, IpHeader.USUAL_HOPS)
                .set(MadField.REQ_IP_VERSION, sender.isIpv4() ? IPV4 : IPV6)
                .set(MadField.REQ_SENDER_PORT, from.getPort()).set(MadField.REQ_SENDER_IP_HIGH, sender.high())
                .set(MadField.REQ_SENDER_IP_LOW, unmappedLow(sender))
                .set(MadField.REQ_RECEIVER_IP_HIGH, receiver.high())
                .set(MadField.REQ_RECEIVER_IP_LOW, unmappedLow(receiver))
                .withPrivateData(REQ_DATA_BYTES, options.privateData());
    }

    static Mad reply(Mad request, int id, Gid sender, Offer offer, byte[] privateData) {
        return answering(request, REP, id).set(MadField.REP_QUEUE_PAIR, offer.queuePair)
                .set(MadField.REP_FIRST_SEQUENCE, offer.firstSequence)
                .set(MadField.REP_RESPONDER_DEPTH, offer.responderDepth)
                .set(MadField.REP_INITIATOR_DEPTH, offer.initiatorDepth)
                .set(MadField.REP_RNR_RETRY_COUNT, offer.rnrRetryCount).set(MadField.REP_GUID, guid(sender))
                .withPrivateData(REP_DATA_BYTES, privateData);
    }

    /** The port that a request is for. */
    static int port(Mad request) {
        return request.get(MadField.REQ_SERVICE) & PORT_MASK;
    }

    static int mtu(Mad request) {
        return MTU_OF_CODE_0 << request.get(MadField.REQ_MTU);
    }

    /** The reason to reject a request that no listener could take, if there is one. */
    static OptionalInt objection(Mad request, Gid source, int largestMtu) {
        if ((request.getLong(MadField.REQ_SERVICE) & ~PORT_MASK) != IP_SERVICE) {
            return OptionalInt.of(INVALID_SERVICE);
        }
        if (request.get(MadField.REQ_TRANSPORT) != TRANSPORT_RC) {
            return OptionalInt.of(INVALID_TRANSPORT);
        }
        if (request.get(MadField.REQ_IP_HEADER_VERSION) != 0) {
            return OptionalInt.of(UNSUPPORTED);
        }
        if (request.getLong(MadField.REQ_SENDER_GID_HIGH) != source.high()
                || request.getLong(MadField.REQ_SENDER_GID_LOW) != source.low()) {
            return OptionalInt.of(INVALID_GID);
        }
        int mtu = mtu(request);
        return mtu == MTU_OF_CODE_0 || mtu > largestMtu ? OptionalInt.of(INVALID_MTU) : OptionalInt.empty();
    }

    /** Explains a rejection that did not come from the peer's application. */
    static VerbsException explain(int reason, InetSocketAddress peer) {
        String cause = switch (reason) {
            case NO_RESOURCES -> "the listener's backlog is full, or it is closing. Try again, or raise the backlog";
            case INVALID_MTU -> "the peer's port has a smaller MTU. Give both network interfaces the same";
            default -> null;
        };
        return cause == null
                ? CmEvents.cause(CmEvents.REJECTED, reason, peer)
                : new VerbsException(Reason.REJECTED,
                        "Cannot connect to " + CmEvents.describe(peer) + ": " + cause + ".");
    }

    /** As unique as the address. */
    private static long guid(Gid gid) {
        return gid.high() ^ gid.low();
    }

    private static long unmappedLow(Gid gid) {
        return gid.isIpv4() ? Integer.toUnsignedLong((int) gid.low()) : gid.low();
    }
}
