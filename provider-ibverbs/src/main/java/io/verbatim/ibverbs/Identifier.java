package io.verbatim.ibverbs;

import static io.verbatim.ibverbs.abi.Pointers.NULL;

import io.verbatim.ibverbs.abi.CmStructs.CmId;
import io.verbatim.internal.SocketAddresses;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.function.Consumer;

/** An {@code rdma_cm_id}, and who takes its events. Guarded by its {@link ConnectionManager}. */
final class Identifier {
    private final Handle handle;
    private Consumer<ConnectionManager.Event> handler = _ -> {
    };

    Identifier(Handle handle) {
        this.handle = handle;
    }

    Handle handle() {
        return handle;
    }

    void onEvent(Consumer<ConnectionManager.Event> next) {
        handler = next;
    }

    void deliver(ConnectionManager.Event event) {
        if (handle.isOpen()) {
            handler.accept(event);
        }
    }

    InetSocketAddress localAddress() {
        return SocketAddresses.read(CmId.SRC_ADDR.of(struct()));
    }

    InetSocketAddress peerAddress() {
        return SocketAddresses.read(CmId.DST_ADDR.of(struct()));
    }

    /** The device that its address belongs to; empty before it has one, and for a wildcard. */
    Optional<String> device() {
        long context = CmId.VERBS.get(struct());
        return context == NULL ? Optional.empty() : Optional.of(Context.nameOf(context));
    }

    /** A socket address as librdmacm takes it. */
    static long address(Arena arena, InetSocketAddress address) {
        MemorySegment struct = arena.allocate(SocketAddresses.SIZE, Long.BYTES);
        SocketAddresses.write(address, struct);
        return struct.address();
    }

    /** Does nothing the second time. The kernel tells the peer whatever suits the connection's stage. */
    void destroy() {
        handle.close();
    }

    private MemorySegment struct() {
        return CmId.PREFIX.at(handle.open());
    }
}
