package io.verbatim.uverbs.linux;

import io.verbatim.ConnectionOptions;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.RequestDriver;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.linux.CmChannel.Binding;
import io.verbatim.uverbs.linux.CmChannel.Notice;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** A listening id of the kernel's connection manager. */
final class CmListener implements ListenerDriver {
    private final ConnectionManager manager;
    private final CmChannel channel;
    private final long token;
    private final int id;
    private final InetSocketAddress address;
    private final ListenerEvents events;

    private CmListener(ConnectionManager manager, long token, int id, InetSocketAddress address,
            ListenerEvents events) {
        this.manager = manager;
        this.channel = manager.channel();
        this.token = token;
        this.id = id;
        this.address = address;
        this.events = events;
    }

    static CmListener start(ConnectionManager manager, InetSocketAddress wanted, int backlog, ListenerEvents events) {
        CmChannel channel = manager.channel();
        String action = "listen on " + CmEvents.describe(wanted);
        long token = manager.newToken();
        int id = channel.createId(token, CmAbi.RDMA_PS_TCP);
        try {
            CmListener listener = new CmListener(manager, token, id, bind(manager, id, wanted, action), events);
            manager.subscribe(token, listener::handle);
            int errno = channel.listen(id, CmEvents.kernelBacklog(backlog));
            if (errno != 0) {
                throw Errno.failure(errno, action);
            }
            return listener;
        } catch (RuntimeException refused) {
            manager.unsubscribe(token);
            channel.destroyId(id);
            throw refused;
        }
    }

    private static InetSocketAddress bind(ConnectionManager manager, int id, InetSocketAddress wanted, String action) {
        int errno = manager.channel().bind(id, wanted);
        if (errno == 0) {
            Binding binding = manager.channel().binding(id);
            if (manager.isOurs(binding) || wanted.getAddress().isAnyLocalAddress()) {
                return binding.local();
            }
        } else if (errno != Errno.ENODEV && errno != Errno.EADDRNOTAVAIL) {
            throw Errno.failure(errno, action);
        }
        SysfsDevice device = manager.device();
        DeviceChecks.requireAnyActive(device, action);
        throw Errno.failure(Errno.EADDRNOTAVAIL, action, Reason.UNAVAILABLE,
                "it is not an address of %s. Use one of %s, or the wildcard address".formatted(device.name(),
                        device.addresses().stream().map(InetAddress::getHostAddress).toList()));
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void close() {
        manager.unsubscribe(token);
        channel.destroyId(id);
    }

    private void handle(Notice event) {
        if (event.type() == CmEvents.CONNECT_REQUEST && !offer(event)) {
            channel.reject(event.id(), new byte[0]);
        } else if (event.type() == CmEvents.DEVICE_REMOVAL) {
            events.failed(new VerbsException(Reason.DEVICE_FAILURE, ("The listener on %s ended because %s was removed. "
                    + "Close the device, so that the removal can finish.")
                    .formatted(CmEvents.describe(address), manager.device().name())));
        }
    }

    /** A wildcard listener also hears of requests that reached other devices, which no queue pair here can serve. */
    private boolean offer(Notice event) {
        Binding binding;
        try {
            binding = channel.binding(event.id());
        } catch (VerbsException _) {
            return false;
        }
        return manager.isOurs(binding) && events.requested(new Request(manager, event, binding));
    }

    private record Request(ConnectionManager manager, Notice event, Binding binding) implements RequestDriver {
        @Override
        public InetSocketAddress peer() {
            return binding.peer();
        }

        @Override
        public byte[] privateData() {
            return event.offer().privateData().clone();
        }

        @Override
        public ConnectionDriver accept(QueuePairDriver queuePair, ConnectionOptions options, ConnectionEvents events) {
            CmConnection connection = new CmConnection(manager, queuePair, binding.peer(), options, events);
            connection.accept(event, binding.local());
            return connection;
        }

        @Override
        public void reject(byte[] privateData) {
            manager.channel().reject(event.id(), privateData);
        }
    }
}
