package io.verbatim.softnic.link.local;

import io.verbatim.AddressVector;
import io.verbatim.CompletionStatus;
import io.verbatim.Gid;
import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Counter;
import io.verbatim.softnic.adapter.PackedSends;
import io.verbatim.softnic.adapter.Requester;
import io.verbatim.softnic.adapter.Run;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.softnic.adapter.SoftRegion;
import io.verbatim.softnic.adapter.Verdict;
import io.verbatim.softnic.link.local.Route.Admission;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * An RC or UC queue pair's dealings with a peer in another process: its requests and their answers, under the
 * requester's lock, and its {@link Arrivals}.
 *
 * <p>A read's fragments take up as much of the ring as their answers will, so that a long read holds other queue pairs
 * up no more than a long write.
 */
final class RemotePeer {
    final Arrivals arrivals;
    /** Its gate is shut before any request is flushed or forgotten, and so given back to the application. */
    final Porter lender = new Porter();
    final int connection = ThreadLocalRandom.current().nextInt();
    private final Exchange exchange;
    private final SoftQueuePair queuePair;
    private final Requester requester;
    private final boolean reliable;
    private final int lid;
    private final boolean global;
    private final long gidLow;
    private final Route.Waiter waiter;

    /** The request that is partly in the ring, and how much of it is. */
    private long sending = -1;
    private long sentBytes;
    /** The request that is partly answered, and how much of it is. */
    private long answering = -1;
    private long answeredBytes;

    RemotePeer(Exchange exchange, SoftQueuePair queuePair, AddressVector path) {
        this.exchange = exchange;
        this.queuePair = queuePair;
        requester = queuePair.requester();
        reliable = queuePair.type() == QueuePairType.RC;
        lid = Identity.lidOf(path);
        global = path.gid().isPresent();
        gidLow = path.gid().map(Gid::low).orElse(0L);
        arrivals = new Arrivals(exchange.link.adapter, queuePair);
        waiter = new Route.Waiter(requester, reliable);
    }

    boolean is(Identity device) {
        return device.lid() == lid && device.answersTo(global, gidLow);
    }

    /** Whether what a device says about a connection is about this one, and not one from before a reset. */
    boolean isConnection(Identity device, int named) {
        return reliable && named == connection && is(device);
    }

    boolean isAt(AddressVector path) {
        return Identity.lidOf(path) == lid && path.gid().map(Gid::low).orElse(0L) == gidLow;
    }

    /** See {@link io.verbatim.softnic.adapter.Channel#transmit}. */
    boolean transmit(SendEntry request, int sequence) {
        Buffers whole = null;
        if (sending != request.sequence()) {
            // The whole range first, so that the peer sees nothing of a request with a bad buffer.
            whole = requester.buffersOf(request, 0, request.length());
            if (whole == null) {
                requester.abandon(request, CompletionStatus.LOC_PROT_ERR);
                return true;
            }
            sending = request.sequence();
            sentBytes = 0;
        }
        if (answering == sending) {
            sentBytes = Math.max(sentBytes, answeredBytes);
        }
        Route route = waiter.routeTo(exchange, lid);
        Admission admission;
        boolean readable = true;
        do {
            synchronized (route) {
                admission = route.isGreeted() && !is(route.peer()) ? Admission.LOST : route.admit(waiter);
                if (admission == Admission.GRANTED) {
                    readable = publishFragment(route, request, sequence, whole);
                }
            }
        } while (admission == Admission.GRANTED && readable && sentBytes < request.length());
        if (admission == Admission.DEFERRED) {
            return false;
        }
        sending = -1;
        if (admission == Admission.LOST) {
            exchange.link.adapter.count(Counter.MESSAGES_DROPPED);
        }
        if (!readable) {
            requester.abandon(request, CompletionStatus.LOC_PROT_ERR);
        } else if (!reliable) {
            requester.acknowledge(request.sequence());
        }
        return true;
    }

    /** See {@link io.verbatim.softnic.adapter.Channel#transmitRun}. */
    void transmitRun(Run requests, int firstSequence) {
        if (requests.next() == null) {
            return;
        }
        Route route = waiter.routeTo(exchange, lid);
        synchronized (route) {
            if (route.isClosed() || !is(route.peer())) {
                return;
            }
            address(route.request, 0);
            route.packer.publish(requests, firstSequence);
        }
    }

    void rewind() {
        sending = -1;
        waiter.forgetRoute();
    }

    /** Takes an answer that may be about the oldest request, whose number on the link is {@code sequence}. */
    void answered(Identity from, AnswerFrame answer, SendEntry request, int sequence) {
        if (!isConnection(from, answer.connection) || answer.sequence != sequence) {
            return;
        }
        Verdict verdict = answer.verdict();
        if (verdict == Verdict.ACCEPTED) {
            accepted(answer, request);
        } else if (verdict == Verdict.NOT_READY) {
            requester.receiverNotReady(request.sequence(), answer.rnrTimer);
        } else if (verdict == Verdict.CALLER_FAULT) {
            // A loan has lapsed. If the queue pair took it back by failing, the request is flushed instead.
            if (!lender.isShutForGood()) {
                requester.abandon(request, CompletionStatus.LOC_PROT_ERR);
            }
        } else if (verdict != Verdict.DROPPED) {
            requester.refused(request.sequence(), verdict.status());
        }
    }

    /**
     * Returns false if the request's own memory has gone.
     *
     * @param whole all of that memory, if it has just been checked
     */
    private boolean publishFragment(Route route, SendEntry request, int sequence, @Nullable Buffers whole) {
        RequestFrame frame = route.request;
        long length = request.length();
        boolean pushes = !request.fetches();
        int bytes = fragmentAt(request, sentBytes);
        address(frame, sentBytes);
        if (whole != null && reliable && PackedSends.takes(request.operation(), length) && route.receipts.hasRoom()) {
            sentBytes = length;
            return route.packer.publish(request, whole, sequence);
        }
        frame.lent = pushes && reliable && bytes >= Loan.LEAST_BYTES && lend(route, request);
        if (frame.lent) {
            bytes = Loan.bytesAt(length, sentBytes);
            frame.payloadBytes = Loan.payloadBytes(bytes);
        } else {
            frame.payloadBytes = request.operation().isAtomic() ? RequestFrame.OPERAND_BYTES : bytes;
            if (pushes) {
                Buffers data =
                        whole != null && bytes == length ? whole : requester.buffersOf(request, sentBytes, bytes);
                if (data == null || !data.copyTo(frame.payload(0, bytes))) {
                    return false;
                }
            }
        }
        frame.sequence = sequence;
        frame.quiet = pushes && reliable && bytes == length && route.expectReceipt(request);
        frame.publish(queuePair.type(), request.message());
        route.alertPeer();
        sentBytes += bytes;
        return true;
    }

    private void address(RequestFrame frame, long offset) {
        frame.destination = queuePair.attributes().remoteQueuePair();
        frame.source = queuePair.number();
        frame.connection = connection;
        frame.offset = offset;
    }

    /** Writes a {@link Loan} of the next fragment into the route's frame, if the peer has the request's region mapped. */
    private boolean lend(Route route, SendEntry request) {
        Buffers data = requester.buffersOf(request, 0, request.length());
        SoftRegion region = data == null ? null : requester.regionOf(request);
        if (data == null || region == null || !(region.shared() instanceof RegionFile file)) {
            return false;
        }
        if (!file.isMappedBy(route)) {
            file.offer(route, queuePair, region);
            return false;
        }
        Gate gate = lender.gateFor(route, connection);
        if (gate == null) {
            gate = lender.open(route, connection);
        }
        if (gate != null) {
            Loan.write(route.request, region.remoteKey(), data.firstOffset() + sentBytes, gate);
            exchange.loans.increment();
        }
        return gate != null;
    }

    private void accepted(AnswerFrame answer, SendEntry request) {
        long from = answering == request.sequence() ? answeredBytes : 0;
        int bytes = fragmentAt(request, from);
        boolean reads = request.operation() == Operation.READ;
        boolean endsLoan = !request.fetches() && answer.offset == from + Loan.bytesAt(request.length(), from);
        if ((answer.offset != from + bytes && !endsLoan) || answer.payloadBytes != (reads ? bytes : 0)) {
            throw new PeerFault("it answered bytes %d to %d of a %s with %d bytes that end at %d".formatted(from,
                    from + bytes, request.operation(), answer.payloadBytes, answer.offset));
        }
        boolean stored = true;
        if (reads) {
            Buffers target = requester.buffersOf(request, from, bytes);
            stored = target != null && answer.payload(0, bytes).copyTo(target);
        } else if (request.operation().isAtomic()) {
            stored = requester.deliverAtomic(request, answer.original);
        }
        if (!stored) {
            requester.abandon(request, CompletionStatus.LOC_PROT_ERR);
        } else if (answer.offset == request.length()) {
            requester.acknowledge(request.sequence());
        } else {
            answering = request.sequence();
            answeredBytes = answer.offset;
            requester.progressed();
        }
    }

    private static int fragmentAt(SendEntry request, long offset) {
        return (int) Math.min(Frame.LARGEST_PAYLOAD, request.length() - offset);
    }
}
