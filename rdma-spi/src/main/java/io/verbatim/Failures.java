package io.verbatim;

import io.verbatim.VerbsException.Reason;

/** Errors that several classes report. */
final class Failures {
    private Failures() {
    }

    static VerbsException closed(Object what) {
        return new VerbsException(Reason.CLOSED, "Cannot use " + what + ": it is closed.");
    }

    static VerbsException unsupported(Device device, String what) {
        return new VerbsException(Reason.UNSUPPORTED, "Device " + device + " does not support " + what
                + ". Its capabilities() say what it has.");
    }

    /** The same failure, as the loss of a peer that was connected. */
    static VerbsException lost(VerbsException failure) {
        return new VerbsException(Reason.CONNECTION_LOST, String.valueOf(failure.getMessage()), failure.getCause());
    }

    /** A stored failure, with the stack of the thread that now learns of it. */
    static VerbsException again(VerbsException stored) {
        return new VerbsException(stored.reason(), String.valueOf(stored.getMessage()), stored,
                stored.rejection().orElse(null));
    }
}
