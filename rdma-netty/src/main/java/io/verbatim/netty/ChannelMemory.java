package io.verbatim.netty;

import io.verbatim.Access;
import io.verbatim.Device;
import io.verbatim.MemoryRegion;
import io.verbatim.ProtectionDomain;
import java.nio.ByteBuffer;

/**
 * One channel's registered memory. It has a domain of its own, so that no other peer's key can reach it, and the peer
 * can reach only the window.
 * <pre>
 * window:  | ring |
 * local:   | send buffer | slots of sent messages | slots of received messages |
 * </pre>
 */
final class ChannelMemory implements AutoCloseable {
    final BufferSizes sizes;
    final ProtectionDomain domain;
    final MemoryRegion window;
    final MemoryRegion local;
    final ByteBuffer windowBytes;
    final ByteBuffer localBytes;

    ChannelMemory(Device device, BufferSizes sizes) {
        this.sizes = sizes;
        domain = device.allocateDomain();
        try {
            window = domain.allocate(sizes.window(), Access.LOCAL_WRITE, Access.REMOTE_WRITE);
            local = domain.allocate(sizes.registeredBytes() - sizes.window(), Access.LOCAL_WRITE);
        } catch (RuntimeException failure) {
            domain.close();
            throw failure;
        }
        windowBytes = window.segment().asByteBuffer();
        localBytes = local.segment().asByteBuffer();
    }

    /** Where in {@link #local} the message with that number is sent from. */
    int sendSlot(int message) {
        return sizes.sendBuffer() + (message & (Credits.RECEIVES - 1)) * Message.BYTES;
    }

    int receiveSlot(int receive) {
        return sizes.sendBuffer() + (Credits.RECEIVES + receive) * Message.BYTES;
    }

    /** Without this, a peer that announces bytes and never writes them would be handed those of an earlier one. */
    void wipeWindow() {
        window.segment().fill((byte) 0);
    }

    @Override
    public void close() {
        domain.close();
    }
}
