package io.verbatim.softnic.fault;

import io.verbatim.Gid;
import io.verbatim.softnic.adapter.Scheduler;
import io.verbatim.softnic.pcap.PcapFile;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A bad cable between a link and its UDP socket. Packets lie between 0 and their buffer's limit. Thread-safe. */
public final class PacketFaults {
    /** How long a packet waits for one to overtake it. */
    private static final long LONGEST_REORDERING_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    /** Like a router's queue, it drops what it has no room for. */
    private static final int MOST_DELAYED_PACKETS = 8192;

    private record Held(ByteBuffer packet, InetSocketAddress peer, long since) {
        static Held copyOf(ByteBuffer packet, InetSocketAddress peer) {
            return new Held(ByteBuffer.allocate(packet.limit()).put(0, packet, 0, packet.limit()), peer,
                    System.nanoTime());
        }

        long nanosLeftOf(long wait) {
            return wait - (System.nanoTime() - since);
        }
    }

    private final Injector injector;
    private final InetSocketAddress local;
    private final BiConsumer<ByteBuffer, InetSocketAddress> socket;
    private final Scheduler.Timer timer;
    private final Queue<Held> delayed = new ArrayDeque<>();
    private @Nullable Held overtaken;

    PacketFaults(Injector injector, Scheduler scheduler, InetSocketAddress local,
            BiConsumer<ByteBuffer, InetSocketAddress> socket) {
        this.injector = injector;
        this.local = local;
        this.socket = socket;
        timer = scheduler.newTimer(this::sendDue);
    }

    /** See {@link Injector#isOn}. */
    public boolean isOn() {
        return injector.isOn();
    }

    /** Stands in for the socket. The buffer is free again on return. */
    public synchronized void send(ByteBuffer packet, InetSocketAddress peer) {
        if (injector.dropsLeaving(injector.cuts().separate(Gid.of(peer.getAddress())))) {
            return;
        }
        boolean twice = injector.duplication.strikes();
        boolean late = injector.reordering.strikes() && overtaken == null;
        if (twice) {
            injector.count(Injected.INJECTED_DUPLICATES);
            delay(packet, peer);
        }
        if (late) {
            injector.count(Injected.INJECTED_REORDERINGS);
            overtaken = Held.copyOf(packet, peer);
            timer.runWithin(LONGEST_REORDERING_NANOS);
        } else {
            delay(packet, peer);
            releaseOvertaken();
        }
    }

    /** Whether a packet that the socket received gets through. The device's own met their faults as they left. */
    public boolean admits(ByteBuffer packet, InetSocketAddress source) {
        if (source.equals(local)) {
            return true;
        }
        if (injector.dropsArriving(Gid.of(source.getAddress()))) {
            return false;
        }
        capture(source, local, packet);
        return true;
    }

    /** Sends what has waited long enough for the faults as they are now. */
    synchronized void sendDue() {
        if (overtaken != null) {
            long left = injector.reordering.isSet() ? overtaken.nanosLeftOf(LONGEST_REORDERING_NANOS) : 0;
            if (left > 0) {
                timer.runWithin(left);
            } else {
                releaseOvertaken();
            }
        }
        for (Held first = delayed.peek(); first != null; first = delayed.peek()) {
            long left = first.nanosLeftOf(injector.delayNanos());
            if (left > 0) {
                timer.runWithin(left);
                return;
            }
            delayed.remove();
            if (injector.cuts().separate(Gid.of(first.peer.getAddress()))) {
                injector.count(Injected.INJECTED_CUTS);
            } else {
                emit(first.packet, first.peer);
            }
        }
    }

    private void releaseOvertaken() {
        if (overtaken != null) {
            delay(overtaken.packet, overtaken.peer);
            overtaken = null;
        }
    }

    private void delay(ByteBuffer packet, InetSocketAddress peer) {
        long delay = injector.delayNanos();
        if (delay == 0 && delayed.isEmpty()) {
            emit(packet, peer);
        } else if (delayed.size() < MOST_DELAYED_PACKETS) {
            injector.count(Injected.INJECTED_DELAYS);
            delayed.add(Held.copyOf(packet, peer));
            timer.runWithin(delay);
        } else {
            injector.count(Injected.INJECTED_LOSSES);
        }
    }

    private void emit(ByteBuffer packet, InetSocketAddress peer) {
        capture(local, peer, packet); // First, so that the answer cannot come before it in the file.
        socket.accept(packet, peer);
    }

    private void capture(InetSocketAddress from, InetSocketAddress to, ByteBuffer packet) {
        PcapFile file = injector.capture();
        if (file != null) {
            file.datagram(from, to, packet.slice(0, packet.limit()));
        }
    }
}
