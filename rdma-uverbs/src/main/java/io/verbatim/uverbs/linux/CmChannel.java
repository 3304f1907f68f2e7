package io.verbatim.uverbs.linux;

import static io.verbatim.uverbs.linux.CmAbi.RDMA_USER_CM_CMD_ACCEPT;
import static io.verbatim.uverbs.linux.CmAbi.RDMA_USER_CM_CMD_BIND_IP;
import static io.verbatim.uverbs.linux.CmAbi.RDMA_USER_CM_CMD_CONNECT;
import static io.verbatim.uverbs.linux.CmAbi.RDMA_USER_CM_CMD_CREATE_ID;
import static io.verbatim.uverbs.linux.CmAbi.RDMA_USER_CM_CMD_DESTROY_ID;
import static io.verbatim.uverbs.linux.CmAbi.RDMA_USER_CM_CMD_DISCONNECT;
import static io.verbatim.uverbs.linux.CmAbi.RDMA_USER_CM_CMD_GET_EVENT;
import static io.verbatim.uverbs.linux.CmAbi.RDMA_USER_CM_CMD_INIT_QP_ATTR;
import static io.verbatim.uverbs.linux.CmAbi.RDMA_USER_CM_CMD_LISTEN;
import static io.verbatim.uverbs.linux.CmAbi.RDMA_USER_CM_CMD_QUERY_ROUTE;
import static io.verbatim.uverbs.linux.CmAbi.RDMA_USER_CM_CMD_REJECT;
import static io.verbatim.uverbs.linux.CmAbi.RDMA_USER_CM_CMD_RESOLVE_IP;
import static io.verbatim.uverbs.linux.CmAbi.RDMA_USER_CM_CMD_RESOLVE_ROUTE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.SocketAddresses;
import io.verbatim.spi.linux.Errno;
import io.verbatim.spi.linux.VerbsCodes;
import io.verbatim.uverbs.Field;
import io.verbatim.uverbs.linux.CmAbi.Accept;
import io.verbatim.uverbs.linux.CmAbi.Attributes;
import io.verbatim.uverbs.linux.CmAbi.Bind;
import io.verbatim.uverbs.linux.CmAbi.Connect;
import io.verbatim.uverbs.linux.CmAbi.CreateId;
import io.verbatim.uverbs.linux.CmAbi.CreateIdReply;
import io.verbatim.uverbs.linux.CmAbi.DestroyId;
import io.verbatim.uverbs.linux.CmAbi.DestroyIdReply;
import io.verbatim.uverbs.linux.CmAbi.Disconnect;
import io.verbatim.uverbs.linux.CmAbi.Event;
import io.verbatim.uverbs.linux.CmAbi.GetEvent;
import io.verbatim.uverbs.linux.CmAbi.Header;
import io.verbatim.uverbs.linux.CmAbi.InitAttributes;
import io.verbatim.uverbs.linux.CmAbi.Listen;
import io.verbatim.uverbs.linux.CmAbi.Parameters;
import io.verbatim.uverbs.linux.CmAbi.Query;
import io.verbatim.uverbs.linux.CmAbi.QueryRouteReply;
import io.verbatim.uverbs.linux.CmAbi.Reject;
import io.verbatim.uverbs.linux.CmAbi.ResolveAddress;
import io.verbatim.uverbs.linux.CmAbi.ResolveRoute;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An open {@code /dev/infiniband/rdma_cm} and its commands. An id is the kernel's name for one listener or connection,
 * and a token is ours, which its events carry. Where a failure has a meaning that only the caller knows, a method
 * returns 0 or the errno; the others throw.
 */
final class CmChannel implements AutoCloseable {
    /** Where the kernel has put an id. The GUID is 0 while it has no device. */
    record Binding(long rawGuid, InetSocketAddress local, InetSocketAddress peer) {
    }

    /** What one end tells the other ({@code rdma_conn_param}). */
    @SuppressWarnings("ArrayRecordComponent") // Offers are never compared, and stay in this package.
    record Offer(int queuePair, byte[] privateData, int responderDepth, int initiatorDepth, int retryCount,
            int rnrRetryCount) {
    }

    /** An event, with a type of {@link io.verbatim.internal.CmEvents}, and the peer's offer if it has one. */
    record Notice(long token, int id, int type, int status, Offer offer) {
    }

    private final int descriptor;

    CmChannel(Path node) {
        descriptor = Libc.open(node, Libc.O_NONBLOCK);
        if (descriptor < 0) {
            throw Errno.failure(-descriptor, "open the connection manager " + node);
        }
    }

    int descriptor() {
        return descriptor;
    }

    int createId(long token, int portSpace) {
        MemorySegment request = CreateId.STRUCT.createWith(CreateId.UID, token);
        CreateId.PS.set(request, portSpace);
        return CreateIdReply.ID.get(ask(RDMA_USER_CM_CMD_CREATE_ID, request, CreateId.RESPONSE, CreateIdReply.STRUCT,
                "create a connection id"));
    }

    /** The kernel tells the peer whatever the id's state calls for. It fails only for an id that is gone already. */
    void destroyId(int id) {
        exchange(RDMA_USER_CM_CMD_DESTROY_ID, DestroyId.STRUCT.createWith(DestroyId.ID, id), DestroyId.RESPONSE,
                DestroyIdReply.STRUCT.create());
    }

    int bind(int id, InetSocketAddress address) {
        MemorySegment request = Bind.STRUCT.createWith(Bind.ID, id);
        SocketAddresses.write(address, Bind.ADDR.slice(request));
        return tell(RDMA_USER_CM_CMD_BIND_IP, request);
    }

    int listen(int id, int backlog) {
        MemorySegment request = Listen.STRUCT.createWith(Listen.ID, id);
        Listen.BACKLOG.set(request, backlog);
        return tell(RDMA_USER_CM_CMD_LISTEN, request);
    }

    int resolveAddress(int id, Optional<InetAddress> source, InetSocketAddress peer, int timeoutMillis) {
        MemorySegment request = ResolveAddress.STRUCT.createWith(ResolveAddress.ID, id);
        source.ifPresent(address -> SocketAddresses.write(new InetSocketAddress(address, 0),
                ResolveAddress.SRC_ADDR.slice(request)));
        SocketAddresses.write(peer, ResolveAddress.DST_ADDR.slice(request));
        ResolveAddress.TIMEOUT_MS.set(request, timeoutMillis);
        return tell(RDMA_USER_CM_CMD_RESOLVE_IP, request);
    }

    int resolveRoute(int id, int timeoutMillis) {
        MemorySegment request = ResolveRoute.STRUCT.createWith(ResolveRoute.ID, id);
        ResolveRoute.TIMEOUT_MS.set(request, timeoutMillis);
        return tell(RDMA_USER_CM_CMD_RESOLVE_ROUTE, request);
    }

    Binding binding(int id) {
        MemorySegment reply = ask(RDMA_USER_CM_CMD_QUERY_ROUTE, Query.STRUCT.createWith(Query.ID, id), Query.RESPONSE,
                QueryRouteReply.STRUCT, "query a connection's route");
        return new Binding(QueryRouteReply.NODE_GUID.getLong(reply),
                SocketAddresses.read(QueryRouteReply.SRC_ADDR.slice(reply)),
                SocketAddresses.read(QueryRouteReply.DST_ADDR.slice(reply)));
    }

    /** The attributes that the kernel has worked out for the queue pair's move to {@code state}. */
    QueuePairChange proposal(int id, QueuePairState state, String action) {
        MemorySegment request = InitAttributes.STRUCT.createWith(InitAttributes.ID, id);
        InitAttributes.QP_STATE.set(request, VerbsCodes.state(state));
        MemorySegment reply = Attributes.STRUCT.create();
        checkHandshake(exchange(RDMA_USER_CM_CMD_INIT_QP_ATTR, request, InitAttributes.RESPONSE, reply), action);
        return AttributeCodec.readProposal(state, reply);
    }

    int connect(int id, Offer offer) {
        MemorySegment request = Connect.STRUCT.createWith(Connect.ID, id);
        write(offer, Connect.CONN_PARAM.slice(request));
        return tell(RDMA_USER_CM_CMD_CONNECT, request);
    }

    void accept(int id, long token, Offer offer, String action) {
        MemorySegment request = Accept.STRUCT.createWith(Accept.ID, id);
        Accept.UID.set(request, token);
        write(offer, Accept.CONN_PARAM.slice(request));
        checkHandshake(tell(RDMA_USER_CM_CMD_ACCEPT, request), action);
    }

    /** The connecting side's last step: an accept without parameters sends "ready to use". */
    void confirm(int id, String action) {
        checkHandshake(tell(RDMA_USER_CM_CMD_ACCEPT, Accept.STRUCT.createWith(Accept.ID, id)), action);
    }

    /** Rejects a request and frees its id. The peer may have gone, so a failure means nothing. */
    void reject(int id, byte[] privateData) {
        MemorySegment request = Reject.STRUCT.createWith(Reject.ID, id);
        Reject.PRIVATE_DATA.set(request, privateData);
        Reject.PRIVATE_DATA_LEN.set(request, privateData.length);
        tell(RDMA_USER_CM_CMD_REJECT, request);
        destroyId(id);
    }

    /** Starts a disconnection, or answers the peer's. */
    int disconnect(int id) {
        return tell(RDMA_USER_CM_CMD_DISCONNECT, Disconnect.STRUCT.createWith(Disconnect.ID, id));
    }

    /** The next event, or null if none is waiting. */
    @Nullable
    Notice nextEvent() {
        MemorySegment event = Event.STRUCT.create();
        if (exchange(RDMA_USER_CM_CMD_GET_EVENT, GetEvent.STRUCT.create(), GetEvent.RESPONSE, event) != 0) {
            return null;
        }
        return new Notice(Event.UID.getLong(event), Event.ID.get(event), Event.EVENT.get(event),
                Event.STATUS.get(event), read(Event.CONN.slice(event)));
    }

    @Override
    public void close() {
        Libc.close(descriptor);
    }

    /** A step of a handshake is "invalid" once the peer has withdrawn. */
    private static void checkHandshake(int errno, String action) {
        if (errno == Errno.EINVAL) {
            throw Errno.failure(errno, action, Reason.DISCONNECTED,
                    "the peer has given up. Answer sooner, or give it a longer timeout");
        }
        if (errno != 0) {
            throw Errno.failure(errno, action);
        }
    }

    private static void write(Offer offer, MemorySegment target) {
        Parameters.VALID.set(target, true);
        Parameters.QP_NUM.set(target, offer.queuePair);
        Parameters.PRIVATE_DATA.set(target, offer.privateData);
        Parameters.PRIVATE_DATA_LEN.set(target, offer.privateData.length);
        Parameters.RESPONDER_RESOURCES.set(target, offer.responderDepth);
        Parameters.INITIATOR_DEPTH.set(target, offer.initiatorDepth);
        Parameters.RETRY_COUNT.set(target, offer.retryCount);
        Parameters.RNR_RETRY_COUNT.set(target, offer.rnrRetryCount);
    }

    private static Offer read(MemorySegment source) {
        byte[] privateData = Parameters.PRIVATE_DATA.slice(source).asSlice(0, Parameters.PRIVATE_DATA_LEN.get(source))
                .toArray(JAVA_BYTE);
        return new Offer(Parameters.QP_NUM.get(source), privateData, Parameters.RESPONDER_RESOURCES.get(source),
                Parameters.INITIATOR_DEPTH.get(source), Parameters.RETRY_COUNT.get(source),
                Parameters.RNR_RETRY_COUNT.get(source));
    }

    private MemorySegment ask(int command, MemorySegment request, Field replyPointer, Struct layout, String action) {
        MemorySegment reply = layout.create();
        int errno = exchange(command, request, replyPointer, reply);
        if (errno != 0) {
            throw Errno.failure(errno, action);
        }
        return reply;
    }

    private int exchange(int command, MemorySegment request, Field replyPointer, MemorySegment reply) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment written = arena.allocate(reply.byteSize(), Long.BYTES);
            replyPointer.set(request, written.address());
            int errno = send(arena, command, request, reply.byteSize());
            reply.copyFrom(written);
            return errno;
        }
    }

    private int tell(int command, MemorySegment request) {
        try (Arena arena = Arena.ofConfined()) {
            return send(arena, command, request, 0);
        }
    }

    private int send(Arena arena, int command, MemorySegment request, long replyBytes) {
        MemorySegment header = Header.STRUCT.createWith(Header.CMD, command);
        Header.IN.set(header, request.byteSize());
        Header.OUT.set(header, replyBytes);
        return CommandChannel
                .errnoOf(Libc.write(Libc.callState(arena), descriptor, CommandChannel.joined(arena, header, request)));
    }
}
