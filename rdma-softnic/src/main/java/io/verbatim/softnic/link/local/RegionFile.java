package io.verbatim.softnic.link.local;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.verbatim.softnic.adapter.SharedMemory;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.softnic.adapter.SoftRegion;
import io.verbatim.softnic.link.local.ControlSocket.Kind;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.stream.Stream;

/**
 * The file behind a region that its domain allocated. No later region gets its pages, so closing needs no answer from
 * the peers that have mapped it: an access that raced with the close touches memory that nobody will see again.
 *
 * <pre>
 * 0                    a multiple of 128
 * +--------------------+--------------------------+
 * | the region's bytes | 1 while it is registered |
 * +--------------------+--------------------------+
 * </pre>
 */
final class RegionFile implements SharedMemory {
    private static final int TRAILER_BYTES = 128;
    private static final VarHandle INT = JAVA_INT.varHandle();

    private final RegionFiles files;
    private final long serial;
    private final MemorySegment whole;
    private final MemorySegment segment;
    private volatile Session[] told = {};
    private volatile Session[] mappedBy = {};
    private int key;

    RegionFile(RegionFiles files, long serial, MemorySegment whole, long bytes) {
        this.files = files;
        this.serial = serial;
        this.whole = whole;
        segment = whole.asSlice(0, bytes);
        INT.setVolatile(whole, flagOffset(bytes), 1);
    }

    static long flagOffset(long regionBytes) {
        return (regionBytes + TRAILER_BYTES - 1) & -TRAILER_BYTES;
    }

    static long fileBytes(long regionBytes) {
        return flagOffset(regionBytes) + TRAILER_BYTES;
    }

    @Override
    public MemorySegment segment() {
        return segment;
    }

    /** Tells a peer of its region, once. The caller holds a lock of the queue pair, which keeps the region open. */
    void offer(Session session, SoftQueuePair queuePair, SoftRegion region) {
        if (!contains(told, session)) {
            tell(session, queuePair, region);
        }
    }

    /** Whether the peer has taken the offer up, so that parts of the region can be lent to it. */
    boolean isMappedBy(Session session) {
        return contains(mappedBy, session);
    }

    synchronized void mapped(Session session) {
        mappedBy = with(mappedBy, session);
    }

    private static boolean contains(Session[] sessions, Session session) {
        for (Session each : sessions) {
            if (each.equals(session)) {
                return true;
            }
        }
        return false;
    }

    private static Session[] with(Session[] sessions, Session added) {
        return Stream.concat(Arrays.stream(sessions).filter(each -> !each.isClosed()), Stream.of(added)).distinct()
                .toArray(Session[]::new);
    }

    private synchronized void tell(Session session, SoftQueuePair queuePair, SoftRegion region) {
        told = with(told, session);
        key = region.remoteKey();
        session.send(Kind.SHARE, new MappedRegions.Share(key, serial, segment.address(), segment.byteSize(),
                Permit.of(queuePair.domainId(), region::allows)).encode());
    }

    @Override
    public synchronized void withdraw() {
        if (whole.scope().isAlive()) { // It is not if the region was never made.
            INT.setVolatile(whole, flagOffset(segment.byteSize()), 0);
        }
        for (Session session : told) {
            session.send(Kind.UNSHARE, ControlSocket.body().putInt(key));
        }
        files.release(serial, segment.byteSize());
    }
}
