package io.verbatim.softnic.adapter;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;

/**
 * The {@link PackedSends} that a link has and that are not acknowledged, oldest first. Nearly all succeed and never need
 * a {@link SendEntry}, so each is only a few words: its packed one, one of ticket and key, and its address or its
 * inline data. The requester's lock guards it.
 */
final class SendLog {
    // Bits that a packed word leaves free.
    private static final long SIGNALED = 1 << 20;
    private static final long INLINE = 1 << 21;
    private static final int HEAD_WORDS = 2;

    private long[] words = {};
    private int oldest;
    private int end;
    private int count;

    int count() {
        return count;
    }

    void add(long packed, boolean signaled, int ticket, long address, int key) {
        int at = reserve(1);
        words[at + HEAD_WORDS] = address;
        commit(at, 1, packed, signaled, Integer.toUnsignedLong(ticket) | (long) key << Integer.SIZE);
    }

    /** Copies the data from its pack, with the padding. */
    void addInline(long packed, boolean signaled, int ticket, MemorySegment pack, long dataOffset) {
        int body = inlineWords(packed);
        int at = reserve(body);
        if (body == 1) {
            words[at + HEAD_WORDS] = pack.get(JAVA_LONG_UNALIGNED, dataOffset);
        } else {
            MemorySegment.copy(pack, JAVA_LONG_UNALIGNED, dataOffset, words, at + HEAD_WORDS, body);
        }
        commit(at, body, packed | INLINE, signaled, Integer.toUnsignedLong(ticket));
    }

    /** Removes so many of the oldest, which have succeeded. */
    void retire(int sends, Completions completions) {
        long[] all = words;
        int at = oldest;
        long bytes = 0;
        for (int i = 0; i < sends; i++) {
            long packed = all[at];
            bytes += PackedSends.length(packed);
            if ((packed & SIGNALED) != 0) {
                completions.reportSuccess(PackedSends.operation(packed), ticketOf(all[at + 1]));
            }
            at += wordsOf(packed);
        }
        completions.count(sends, bytes);
        remove(sends, at);
    }

    /** Removes the oldest, and describes it in a blank entry. */
    void unpack(SendEntry entry) {
        long packed = words[oldest];
        long names = words[oldest + 1];
        int length = PackedSends.length(packed);
        entry.operation(PackedSends.operation(packed));
        entry.flags((packed & SIGNALED) != 0, PackedSends.isSolicited(packed), false);
        entry.immediate(PackedSends.immediate(packed));
        entry.tag(ticketOf(names));
        if ((packed & INLINE) == 0) {
            entry.addBuffer(words[oldest + HEAD_WORDS], length, (int) (names >>> Integer.SIZE));
        } else if (length > 0) {
            int body = inlineWords(packed);
            entry.reserveStaging((long) body * Long.BYTES);
            MemorySegment.copy(words, oldest + HEAD_WORDS, entry.staging, JAVA_LONG_UNALIGNED, 0, body);
            entry.inlineBytes = length;
        }
        entry.fetched();
        remove(1, oldest + wordsOf(packed));
    }

    void clear() {
        remove(count, end);
    }

    private int reserve(int body) {
        if (end + HEAD_WORDS + body > words.length) {
            makeRoom(HEAD_WORDS + body);
        }
        return end;
    }

    private void commit(int at, int body, long packed, boolean signaled, long names) {
        words[at] = signaled ? packed | SIGNALED : packed;
        words[at + 1] = names;
        end = at + HEAD_WORDS + body;
        count++;
    }

    /** Half stays free, so that no word is moved more than once on average. */
    private void makeRoom(int more) {
        int live = end - oldest;
        long[] target = 2 * (live + more) <= words.length ? words : new long[4 * Integer.highestOneBit(live + more)];
        System.arraycopy(words, oldest, target, 0, live);
        words = target;
        oldest = 0;
        end = live;
    }

    private void remove(int sends, int next) {
        count -= sends;
        oldest = next;
        if (count == 0) {
            oldest = 0;
            end = 0;
        }
    }

    private static int ticketOf(long names) {
        return (int) names;
    }

    private static int wordsOf(long packed) {
        return HEAD_WORDS + ((packed & INLINE) == 0 ? 1 : inlineWords(packed));
    }

    private static int inlineWords(long packed) {
        return (PackedSends.length(packed) + Long.BYTES - 1) >>> 3;
    }
}
