package io.verbatim.internal;

import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.linux.Errno;
import java.net.InetSocketAddress;

/** The events of Linux's connection manager ({@code enum rdma_cm_event_type}), and what the bad ones mean. */
public final class CmEvents {
    public static final int ADDR_RESOLVED = 0;
    public static final int ADDR_ERROR = 1;
    public static final int ROUTE_RESOLVED = 2;
    public static final int ROUTE_ERROR = 3;
    public static final int CONNECT_REQUEST = 4;
    public static final int CONNECT_RESPONSE = 5;
    public static final int CONNECT_ERROR = 6;
    public static final int UNREACHABLE = 7;
    public static final int REJECTED = 8;
    public static final int ESTABLISHED = 9;
    public static final int DISCONNECTED = 10;
    public static final int DEVICE_REMOVAL = 11;
    public static final int ADDR_CHANGE = 14;
    public static final int TIMEWAIT_EXIT = 15;

    // The status of a rejection on InfiniBand and RoCE: Linux's enum ib_cm_rej_reason. iWARP gives a negative errno.
    private static final int REJECT_TIMEOUT = 4;
    private static final int REJECT_INVALID_SERVICE_ID = 8;
    private static final int REJECT_CONSUMER_DEFINED = 28;

    private static final int LEAST_KERNEL_BACKLOG = 1024;

    private CmEvents() {
    }

    /** The kernel drops what exceeds its backlog, where the core rejects it, so the kernel's is to be the larger. */
    public static int kernelBacklog(int backlog) {
        return Math.max(backlog, LEAST_KERNEL_BACKLOG);
    }

    /** Whether the event ends a connection or the attempt to make one. */
    public static boolean ends(int event) {
        return switch (event) {
            case ADDR_ERROR, ROUTE_ERROR, CONNECT_ERROR, UNREACHABLE, REJECTED, DISCONNECTED, DEVICE_REMOVAL -> true;
            default -> false;
        };
    }

    /**
     * Whether a REJECTED event came from the peer's application. On iWARP a closed port gives ECONNREFUSED, and so do
     * some adapters for a rejection, which then shows only by its private data.
     */
    public static boolean rejectedByApplication(int status, int privateDataBytes) {
        return status == REJECT_CONSUMER_DEFINED || status == -Errno.ECONNRESET || (status < 0 && privateDataBytes > 0);
    }

    /** Explains an event that {@link #ends} a connection, given the event's status field. */
    public static VerbsException cause(int event, int status, InetSocketAddress peer) {
        String where = describe(peer);
        return switch (event) {
            case ADDR_ERROR, ROUTE_ERROR -> unreachable(-status, peer);
            case REJECTED -> new VerbsException(Reason.REJECTED,
                    "Cannot connect to %s: %s.".formatted(where, rejection(status)));
            case DISCONNECTED -> new VerbsException(Reason.DISCONNECTED,
                    "The connection with " + where + " was ended by the peer.");
            case DEVICE_REMOVAL -> new VerbsException(Reason.DEVICE_FAILURE, "The connection with " + where
                    + " ended because its device was removed. Close the device, so that the removal can finish.");
            case UNREACHABLE -> Errno.failure(status < 0 ? -status : Errno.ETIMEDOUT, "connect to " + where,
                    Reason.UNREACHABLE, "the peer did not answer. Check that it is up, that its address belongs to "
                            + "an RDMA device of the same kind, and that its listener accepts in time");
            default -> Errno.failure(status < 0 ? -status : Errno.ECONNABORTED, "connect to " + where);
        };
    }

    /** Explains why the peer's address or the route to it could not be resolved. */
    public static VerbsException unreachable(int errno, InetSocketAddress peer) {
        return Errno.failure(errno, "reach " + describe(peer), Reason.UNREACHABLE,
                "no active RDMA port has a route to it, or it does not answer. Check the address, that 'ip route get' "
                        + "names an RDMA interface for it, and that 'rdma link' shows the port as ACTIVE and not DOWN");
    }

    /** HOST:PORT, with no name lookup. */
    public static String describe(InetSocketAddress address) {
        String host = address.getHostString();
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    private static String rejection(int status) {
        return switch (status) {
            case REJECT_CONSUMER_DEFINED -> "the peer rejected the request. Its private data or its log may say why";
            case REJECT_INVALID_SERVICE_ID -> "nothing listens there. Check the address and the port";
            case REJECT_TIMEOUT -> "the peer gave up waiting. Answer sooner, or give it a longer deadline";
            case -Errno.ECONNREFUSED, -Errno.ECONNRESET ->
                    "the peer rejected the request, or nothing listens there. Check the address and the port";
            default -> "the peer's connection manager rejected the request with reason " + status
                    + ". Check that both ports have the same kind of link and MTU";
        };
    }
}
