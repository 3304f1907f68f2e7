package io.verbatim.ibverbs;

import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.ibverbs.abi.Call;
import io.verbatim.internal.CmEvents;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import io.verbatim.spi.linux.Errno;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.util.Optional;

/** A listening {@code rdma_cm_id}. Guarded by its {@link ConnectionManager}. */
final class IbverbsListener implements ListenerDriver {
    private final ConnectionManager manager;
    private final ListenerEvents events;
    private final Identifier id;
    private final InetSocketAddress address;

    IbverbsListener(ConnectionManager manager, InetSocketAddress wanted, int backlog, ListenerEvents events) {
        this.manager = manager;
        this.events = events;
        String action = "listen at " + manager.context().its(CmEvents.describe(wanted));
        id = manager.newIdentifier();
        try (Arena arena = Arena.ofConfined()) {
            long bound = id.handle().attempt(Call.RDMA_BIND_ADDR, Identifier.address(arena, wanted));
            Call.check(bound == -Errno.ENODEV ? -Errno.EADDRNOTAVAIL : bound, action);
            id.device().filter(device -> !device.equals(manager.context().name())).ifPresent(device -> {
                throw new VerbsException(Reason.UNAVAILABLE, "Cannot " + action + ": the address belongs to " + device
                        + ". Open that device, or use an address of this one.");
            });
            id.handle().require(action, Call.RDMA_LISTEN, CmEvents.kernelBacklog(backlog));
            address = id.localAddress();
        } catch (RuntimeException e) {
            id.destroy();
            throw e;
        }
        id.onEvent(this::handle);
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void close() {
        synchronized (manager) {
            id.destroy();
        }
    }

    private void handle(ConnectionManager.Event event) {
        if (event.type() == CmEvents.CONNECT_REQUEST) {
            Identifier requester = manager.adopt(event.id());
            IbverbsRequest request = new IbverbsRequest(manager, requester, event);
            // A wildcard address hears requests on every device.
            if (!requester.device().equals(Optional.of(manager.context().name())) || !events.requested(request)) {
                request.reject(new byte[0]);
            }
        } else if (event.type() == CmEvents.DEVICE_REMOVAL) {
            events.failed(Errno.failure(Errno.EIO, "listen at " + manager.context().its(CmEvents.describe(address))));
        }
    }
}
