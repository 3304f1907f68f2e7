package io.verbatim.softnic.common;

import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.softnic.model.ReceiveDescriptor;

/** What every vendor's completion entry says alike of a receive. */
public final class Receives {
    private Receives() {
    }

    /** The field that holds the immediate or the invalidated key. It is 0 with neither, and after a failure. */
    public static int immediateOrKey(ReceiveDescriptor receive) {
        if (receive.status() != CompletionStatus.SUCCESS) {
            return 0;
        }
        Operation operation = receive.operation();
        if (operation == Operation.SEND_WITH_INVALIDATE) {
            return receive.keyToInvalidate();
        }
        return operation.hasImmediate() ? receive.immediate() : 0;
    }
}
