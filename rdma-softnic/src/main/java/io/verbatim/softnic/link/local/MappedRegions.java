package io.verbatim.softnic.link.local;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.verbatim.softnic.adapter.PeerMemory;
import io.verbatim.uverbs.driver.NumberTable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The regions of a session's peer that this process has mapped. The link's thread changes it; any thread may look. */
final class MappedRegions {
    private static final Logger LOG = LoggerFactory.getLogger(MappedRegions.class);
    private static final Semaphore MAPPINGS = new Semaphore(RegionFiles.MOST_MAPPINGS);
    private static final VarHandle INT = JAVA_INT.varHandle();

    private final NumberTable<Mapped> byKey = new NumberTable<>();

    /** What a peer says of a region that it has in a {@link RegionFile}. */
    record Share(int key, long serial, long start, long length, Permit permit) {
        static Share decode(ByteBuffer body) {
            Share share = new Share(body.getInt(), body.getLong(), body.getLong(), body.getLong(),
                    Permit.decode(body));
            if (share.length <= 0 || RegionFile.fileBytes(share.length) <= 0 || share.start % Long.BYTES != 0) {
                throw new PeerFault("it offered an impossible region of " + share.length + " bytes");
            }
            return share;
        }

        ByteBuffer encode() {
            return permit.encode(ControlSocket.body().putInt(key).putLong(serial).putLong(start).putLong(length));
        }
    }

    /** @param memory the whole file */
    record Mapped(int key, Arena arena, MemorySegment memory, long start, long length,
            Permit permit) implements PeerMemory.Region {
        boolean isRegistered() {
            try {
                return (int) INT.getAcquire(memory, RegionFile.flagOffset(length)) != 0;
            } catch (IllegalStateException unmapped) {
                return false;
            }
        }
    }

    @Nullable
    Mapped get(int key) {
        return byKey.get(key);
    }

    /** Returns false if it cannot, as when the region is closed already. Its requests then keep to the rings. */
    boolean map(Path folder, Share share) {
        unmap(share.key);
        if (!MAPPINGS.tryAcquire()) {
            return false;
        }
        boolean mapped = false;
        try {
            Arena arena = Arena.ofShared();
            MemorySegment memory = MappedFiles.open(RegionFiles.file(folder, share.serial),
                    RegionFile.fileBytes(share.length), arena);
            byKey.put(share.key, new Mapped(share.key, arena, memory, share.start, share.length, share.permit));
            mapped = true;
        } catch (IOException failure) {
            LOG.debug("Cannot map a region in {}", folder, failure);
        } finally {
            if (!mapped) {
                MAPPINGS.release();
            }
        }
        return mapped;
    }

    void unmap(int key) {
        Mapped region = byKey.get(key);
        if (region != null) {
            byKey.remove(key);
            region.arena.close();
            MAPPINGS.release();
        }
    }

    /** Afterwards no thread touches any of them. */
    void unmapAll() {
        byKey.forEach(region -> unmap(region.key));
    }
}
