package io.verbatim.conformance;

import static io.verbatim.CompletionStatus.SUCCESS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import io.verbatim.Completion;
import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.QueuePair;
import io.verbatim.VerbsException;
import org.jspecify.annotations.Nullable;

/** A copy of a {@link Completion} that stays valid after its handler. Immutable. */
public final class Done {
    private final long id;
    private final boolean receive;
    private final CompletionStatus status;
    private final QueuePair queuePair;
    private final @Nullable Object attachment;
    private final @Nullable Operation operation;
    private final int length;
    private final boolean hasImmediate;
    private final int immediate;
    private final int invalidatedKey;
    private final int sourceQueuePair;
    private final boolean hasRoutingHeader;

    private Done(Completion completion) {
        id = completion.id();
        receive = completion.isReceive();
        status = completion.status();
        queuePair = completion.queuePair();
        attachment = completion.attachment();
        operation = operationOf(completion);
        length = completion.length();
        hasImmediate = completion.hasImmediate();
        immediate = completion.immediate();
        invalidatedKey = completion.invalidatedKey();
        sourceQueuePair = completion.sourceQueuePair();
        hasRoutingHeader = completion.hasRoutingHeader();
    }

    public static Done of(Completion completion) {
        return new Done(completion);
    }

    private static @Nullable Operation operationOf(Completion completion) {
        try {
            return completion.isSuccess() ? completion.operation() : null;
        } catch (VerbsException unsignalledAndDrained) {
            return null;
        }
    }

    /** Asserts the id and the status, and returns this. */
    public Done assertIs(long expectedId, CompletionStatus expectedStatus) {
        assertEquals(expectedStatus, status, () -> "The status of " + this);
        assertEquals(expectedId, id, () -> "The id of " + this);
        return this;
    }

    /** Asserts the id and that it did not succeed, and returns this. */
    public Done assertFailed(long expectedId) {
        assertNotEquals(SUCCESS, status, () -> "The status of " + this);
        return assertIs(expectedId, status);
    }

    public long id() {
        return id;
    }

    public boolean isReceive() {
        return receive;
    }

    public CompletionStatus status() {
        return status;
    }

    public QueuePair queuePair() {
        return queuePair;
    }

    public @Nullable Object attachment() {
        return attachment;
    }

    /** Null where the completion did not tell. */
    public @Nullable Operation operation() {
        return operation;
    }

    public int length() {
        return length;
    }

    public boolean hasImmediate() {
        return hasImmediate;
    }

    public int immediate() {
        return immediate;
    }

    public int invalidatedKey() {
        return invalidatedKey;
    }

    public int sourceQueuePair() {
        return sourceQueuePair;
    }

    public boolean hasRoutingHeader() {
        return hasRoutingHeader;
    }

    @Override
    public String toString() {
        return (receive ? "receive " : "send ") + id + " (" + status + (operation == null ? "" : ", " + operation)
                + ")";
    }
}
