package io.verbatim;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The one exception of the API. Its message names the cause and the remedy, and any release may reword it;
 * {@link #reason()} is for programs.
 */
public final class VerbsException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** What kind of failure it was. Later releases may add constants. */
    public enum Reason {
        /** An argument is out of range, or does not suit the object. */
        INVALID_ARGUMENT,
        /** The call is not allowed in the object's current state. */
        INVALID_STATE,
        /** The object has been closed. */
        CLOSED,
        /** The device or provider lacks the feature. */
        UNSUPPORTED,
        /** A work queue has no room. */
        QUEUE_FULL,
        /** A pool of the device, or a limit of the process, is used up. */
        EXHAUSTED,
        /** The object is still in use by another. */
        BUSY,
        /** The operating system refused access. */
        PERMISSION_DENIED,
        /** The provider, device or port cannot be used here. */
        UNAVAILABLE,
        /** A configuration key, value or file is wrong. */
        CONFIGURATION,
        /** A deadline passed. */
        TIMED_OUT,
        /** The peer refused the connection, or nothing listens there. {@link VerbsException#rejection()} tells which. */
        REJECTED,
        /** No route leads from the device to the peer, or it never answered. Nothing has reached its application. */
        UNREACHABLE,
        /** Another listener has the address. */
        ADDRESS_IN_USE,
        /**
         * Either side ended the connection. A kernel does that for a process that dies, and on iWARP a TCP reset counts
         * too, since some devices end with one. So it proves no clean exit.
         */
        DISCONNECTED,
        /** A peer that was connected has died or fallen silent. Requests that were under way may have taken effect. */
        CONNECTION_LOST,
        /** A request completed with an error, or its queue pair failed. */
        REQUEST_FAILED,
        /** The device failed, broke its contract or was removed. */
        DEVICE_FAILURE
    }

    private final Reason reason;
    private final byte @Nullable [] rejection;

    public VerbsException(Reason reason, String message) {
        this(reason, message, null);
    }

    public VerbsException(Reason reason, String message, @Nullable Throwable cause) {
        this(reason, message, cause, null);
    }

    VerbsException(Reason reason, String message, @Nullable Throwable cause, byte @Nullable [] rejection) {
        super(message, cause);
        this.reason = reason;
        this.rejection = rejection;
    }

    public Reason reason() {
        return reason;
    }

    /**
     * What a listener sent when it rejected this side's attempt: perhaps no bytes, and on InfiniBand and RoCE padded
     * with zeros. It is absent if nothing listens at the address, and for every other reason than {@code REJECTED}.
     * A rejection with no data, as for a full backlog, may be absent too: not every device tells it from a closed port.
     */
    public Optional<byte[]> rejection() {
        return Optional.ofNullable(rejection).map(byte[]::clone);
    }
}
