package io.verbatim.cli;

/** A failure that a command explains in one line, with no stack trace. */
final class CommandFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    CommandFailure(String message) {
        super(message);
    }
}
