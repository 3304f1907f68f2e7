package io.verbatim.softnic.adapter;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.verbatim.Access;
import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.softnic.model.SendDescriptor;
import io.verbatim.spi.SendWork;
import java.lang.foreign.MemorySegment;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;

/** A send-queue request between its fetch and its completion. */
public final class SendEntry extends Entry implements SendDescriptor {
    /** For fault injection alone, which keeps these two only while it is on. */
    public long postedAt;
    public boolean partlySent;
    /** In the backlog. */
    int position;
    /** Whether the link has been offered it, and it has a {@link #sequence}. */
    boolean started;
    long sequence;
    boolean fenced;
    boolean bigEndianResult;
    int inlineBytes;
    /** Whether its inline data is {@link #word} and not yet staged. A flag or a counter may then never need to be. */
    boolean holdsWord;
    long word;
    int regionKey;
    long windowLength;
    final Set<Access> windowAccess = EnumSet.noneOf(Access.class);
    private boolean signaled;
    private boolean hasOperation;

    SendEntry() {
    }

    public Message message() {
        return message;
    }

    /** Counts the requests that went to the link since the last reset, from 0. */
    public long sequence() {
        return sequence;
    }

    /** Whether its answer carries data: a read or an atomic. */
    public boolean fetches() {
        return message.operation == Operation.READ || message.operation.isAtomic();
    }

    /** Whether it is carried out without the link. */
    boolean isLocal() {
        Operation operation = message.operation;
        return operation == Operation.BIND_WINDOW || operation == Operation.LOCAL_INVALIDATE
                || operation == Operation.VENDOR;
    }

    @Override
    void clear() {
        super.clear();
        hasOperation = false;
        started = false;
        signaled = false;
        fenced = false;
        bigEndianResult = false;
        inlineBytes = 0;
        holdsWord = false;
        windowAccess.clear();
    }

    /** Follows the model's last word on it. */
    void fetched() {
        if (!hasOperation) {
            message.operation(Operation.VENDOR);
        }
        message.length = bufferBytes + inlineBytes;
    }

    @Override
    public void operation(Operation operation) {
        hasOperation = true;
        message.operation(operation);
    }

    @Override
    public void flags(boolean signaled, boolean solicited, boolean fenced) {
        this.signaled = signaled;
        this.fenced = fenced;
        message.solicited = solicited;
    }

    @Override
    public boolean signaled() {
        return signaled;
    }

    @Override
    public void addInline(MemorySegment source, long offset, int length) {
        if (length == Long.BYTES && inlineBytes == 0) {
            word = source.get(JAVA_LONG_UNALIGNED, offset);
            holdsWord = true;
            inlineBytes = length;
            return;
        }
        Objects.checkFromIndexSize(offset, length, source.byteSize());
        if (length > 0) {
            stageWord();
            reserveStaging((long) inlineBytes + length);
            Buffers.copy(source, offset, staging, inlineBytes, length);
            inlineBytes += length;
        }
    }

    /** Sees to it that {@link #staging} has the inline data. */
    void stageWord() {
        if (holdsWord) {
            reserveStaging(Long.BYTES);
            staging.set(JAVA_LONG_UNALIGNED, 0, word);
            holdsWord = false;
        }
    }

    /** Copies the inline data of a request that came through no ring. */
    public void addInline(SendWork work) {
        reserveStaging(work.totalLength());
        try {
            if (work.bufferCount() == 1) { // Setting the loop up would cost as much as the copy.
                addInline(work, 0);
            } else {
                for (int i = 0; i < work.bufferCount(); i++) {
                    addInline(work, i);
                }
            }
        } catch (IllegalStateException | InternalError gone) {
            fail(CompletionStatus.LOC_PROT_ERR);
        }
    }

    private void addInline(SendWork work, int buffer) {
        work.copyInline(buffer, 0, staging, inlineBytes, work.length(buffer));
        inlineBytes += work.length(buffer);
    }

    @Override
    public void remote(long address, int key) {
        message.remoteAddress = address;
        message.remoteKey = key;
    }

    @Override
    public void immediate(int immediate) {
        message.immediate = immediate;
    }

    @Override
    public void keyToInvalidate(int key) {
        message.keyToInvalidate = key;
    }

    @Override
    public void atomic(long compare, long operand) {
        message.compare = compare;
        message.operand = operand;
    }

    @Override
    public void masks(long compareMask, long operandMask) {
        message.compareMask = compareMask;
        message.operandMask = operandMask;
    }

    @Override
    public void bigEndianResult() {
        bigEndianResult = true;
    }

    @Override
    public void destination(int lid, int serviceLevel, int queuePair, int queueKey) {
        message.lid = lid;
        message.serviceLevel = serviceLevel;
        message.queuePair = queuePair;
        message.queueKey = queueKey;
    }

    @Override
    public void globalRoute(long gidHigh, long gidLow, int trafficClass, int flowLabel, int hopLimit) {
        message.global = true;
        message.gidHigh = gidHigh;
        message.gidLow = gidLow;
        message.trafficClass = trafficClass;
        message.flowLabel = flowLabel;
        message.hopLimit = hopLimit;
    }

    @Override
    public void bind(int newKey, int regionKey, long address, long length) {
        remote(address, newKey);
        this.regionKey = regionKey;
        windowLength = length;
    }

    @Override
    public void grant(Access access) {
        windowAccess.add(access);
    }
}
