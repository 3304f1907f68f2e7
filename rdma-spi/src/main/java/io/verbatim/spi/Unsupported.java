package io.verbatim.spi;

import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;

/** The answer of an optional verb that a driver does not implement. */
final class Unsupported {
    private Unsupported() {
    }

    static VerbsException verb(String name) {
        return new VerbsException(Reason.UNSUPPORTED, "This provider does not implement " + name + ".");
    }
}
