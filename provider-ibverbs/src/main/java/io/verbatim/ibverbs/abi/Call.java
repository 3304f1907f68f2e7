package io.verbatim.ibverbs.abi;

import static io.verbatim.ibverbs.abi.Library.C;
import static io.verbatim.ibverbs.abi.Library.CM;
import static io.verbatim.ibverbs.abi.Library.VERBS;
import static io.verbatim.ibverbs.abi.Returns.COUNT_OR_MINUS_ONE;
import static io.verbatim.ibverbs.abi.Returns.LONG_COUNT_OR_NEGATIVE;
import static io.verbatim.ibverbs.abi.Returns.NOTHING;
import static io.verbatim.ibverbs.abi.Returns.POINTER;
import static io.verbatim.ibverbs.abi.Returns.ZERO_OR_ERRNO;

import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.linux.Errno;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The exported functions of the control path: each with its library, its number of arguments and how it fails. */
public enum Call {
    // @formatter:off
    CLOSE(C, 1, COUNT_OR_MINUS_ONE),
    EVENTFD(C, 2, COUNT_OR_MINUS_ONE),
    EVENTFD_WRITE(C, 2, COUNT_OR_MINUS_ONE),
    EVENTFD_READ(C, 2, COUNT_OR_MINUS_ONE),
    FCNTL(C, 3, COUNT_OR_MINUS_ONE),
    POLL(C, 3, COUNT_OR_MINUS_ONE),
    SETENV(C, 3, COUNT_OR_MINUS_ONE),

    IBV_GET_DEVICE_LIST(VERBS, 1, POINTER),
    IBV_FREE_DEVICE_LIST(VERBS, 1, NOTHING),
    IBV_OPEN_DEVICE(VERBS, 1, POINTER),
    IBV_CLOSE_DEVICE(VERBS, 1, COUNT_OR_MINUS_ONE),
    IBV_QUERY_DEVICE(VERBS, 2, ZERO_OR_ERRNO),
    IBV_QUERY_PORT(VERBS, 3, ZERO_OR_ERRNO),
    _IBV_QUERY_GID_TABLE(VERBS, 5, LONG_COUNT_OR_NEGATIVE),
    IBV_GET_ASYNC_EVENT(VERBS, 2, COUNT_OR_MINUS_ONE),
    IBV_ACK_ASYNC_EVENT(VERBS, 1, NOTHING),
    IBV_ALLOC_PD(VERBS, 1, POINTER),
    IBV_DEALLOC_PD(VERBS, 1, ZERO_OR_ERRNO),
    IBV_REG_MR(VERBS, 4, POINTER),
    IBV_DEREG_MR(VERBS, 1, ZERO_OR_ERRNO),
    IBV_CREATE_AH(VERBS, 2, POINTER),
    IBV_DESTROY_AH(VERBS, 1, ZERO_OR_ERRNO),
    IBV_CREATE_COMP_CHANNEL(VERBS, 1, POINTER),
    IBV_DESTROY_COMP_CHANNEL(VERBS, 1, ZERO_OR_ERRNO),
    IBV_CREATE_CQ(VERBS, 5, POINTER),
    IBV_DESTROY_CQ(VERBS, 1, ZERO_OR_ERRNO),
    IBV_GET_CQ_EVENT(VERBS, 3, COUNT_OR_MINUS_ONE),
    IBV_ACK_CQ_EVENTS(VERBS, 2, NOTHING),
    IBV_CREATE_SRQ(VERBS, 2, POINTER),
    IBV_MODIFY_SRQ(VERBS, 3, ZERO_OR_ERRNO),
    IBV_DESTROY_SRQ(VERBS, 1, ZERO_OR_ERRNO),
    IBV_CREATE_QP(VERBS, 2, POINTER),
    IBV_MODIFY_QP(VERBS, 3, ZERO_OR_ERRNO),
    IBV_QUERY_QP(VERBS, 4, ZERO_OR_ERRNO),
    IBV_DESTROY_QP(VERBS, 1, ZERO_OR_ERRNO),

    RDMA_GET_DEVICES(CM, 1, POINTER),
    RDMA_FREE_DEVICES(CM, 1, NOTHING),
    RDMA_CREATE_EVENT_CHANNEL(CM, 0, POINTER),
    RDMA_DESTROY_EVENT_CHANNEL(CM, 1, NOTHING),
    RDMA_GET_CM_EVENT(CM, 2, COUNT_OR_MINUS_ONE),
    RDMA_ACK_CM_EVENT(CM, 1, COUNT_OR_MINUS_ONE),
    RDMA_CREATE_ID(CM, 4, COUNT_OR_MINUS_ONE),
    RDMA_DESTROY_ID(CM, 1, COUNT_OR_MINUS_ONE),
    RDMA_BIND_ADDR(CM, 2, COUNT_OR_MINUS_ONE),
    RDMA_LISTEN(CM, 2, COUNT_OR_MINUS_ONE),
    RDMA_RESOLVE_ADDR(CM, 4, COUNT_OR_MINUS_ONE),
    RDMA_RESOLVE_ROUTE(CM, 2, COUNT_OR_MINUS_ONE),
    RDMA_INIT_QP_ATTR(CM, 3, COUNT_OR_MINUS_ONE),
    RDMA_CONNECT(CM, 2, COUNT_OR_MINUS_ONE),
    RDMA_ESTABLISH(CM, 1, COUNT_OR_MINUS_ONE),
    RDMA_ACCEPT(CM, 2, COUNT_OR_MINUS_ONE),
    RDMA_REJECT(CM, 3, COUNT_OR_MINUS_ONE),
    RDMA_DISCONNECT(CM, 1, COUNT_OR_MINUS_ONE);
    // @formatter:on

    private static volatile @Nullable Map<Call, MemorySegment> linked;

    final Library library;
    final int arity;
    final Returns returns;

    Call(Library library, int arity, Returns returns) {
        this.library = library;
        this.arity = arity;
        this.returns = returns;
    }

    /** Loads the libraries and finds every function, or throws UNAVAILABLE with the reason. */
    public static void link() {
        addresses();
    }

    /** Calls the function, and returns its pointer or count, or the negated errno. */
    public long attempt(long... arguments) {
        if (arguments.length != arity) {
            throw new IllegalArgumentException(symbol() + " takes " + arity + " arguments");
        }
        return Downcalls.control(Objects.requireNonNull(addresses().get(this)), returns, arguments);
    }

    /**
     * Calls the function, and returns its pointer or count.
     *
     * @param action
     *            what a failure's message says could not be done
     */
    public long require(String action, long... arguments) {
        return check(attempt(arguments), action);
    }

    /** Returns the result of {@link #attempt}, unless it is a failure. */
    public static long check(long result, String action) {
        if (result < 0) {
            throw Errno.failure((int) -result, action);
        }
        return result;
    }

    String symbol() {
        return name().toLowerCase(Locale.ROOT);
    }

    private static Map<Call, MemorySegment> addresses() {
        Map<Call, MemorySegment> addresses = linked;
        if (addresses == null) {
            // Threads that race here find the same addresses.
            addresses = new EnumMap<>(Call.class);
            Map<Library, SymbolLookup> libraries = new EnumMap<>(Library.class);
            for (Call call : values()) {
                addresses.put(call, libraries.computeIfAbsent(call.library, Library::load).find(call.symbol())
                        .orElseThrow(() -> new VerbsException(Reason.UNAVAILABLE, "The installed libraries lack "
                                + call.symbol() + ". Install rdma-core 32 or later.")));
            }
            linked = addresses;
        }
        return addresses;
    }
}
