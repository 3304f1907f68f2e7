package io.verbatim.observe;

import io.verbatim.AsyncEvent;
import io.verbatim.Completion;
import io.verbatim.Connection;
import io.verbatim.Device;
import io.verbatim.VerbsException;
import jdk.jfr.FlightRecorder;

/** Commits the flight recorder's events. No event class is loaded until something has started the recorder. */
public final class Jfr {
    private static final boolean PRESENT = OptionalModules.isReadable("jdk.jfr");

    private Jfr() {
    }

    public static void established(Connection connection, boolean accepted, long nanosTaken) {
        if (isStarted()) {
            Events.ConnectionEstablished.emit(connection, accepted, nanosTaken);
        }
    }

    public static void ended(Connection connection, boolean accepted, boolean wasEstablished, VerbsException cause) {
        if (isStarted()) {
            Events.ConnectionEnded.emit(connection, accepted, wasEstablished, cause);
        }
    }

    public static void failed(Completion completion) {
        if (isStarted()) {
            Events.RequestFailed.emit(completion);
        }
    }

    public static void raised(Device device, AsyncEvent event) {
        if (isStarted()) {
            Events.Asynchronous.emit(device, event);
        }
    }

    private static boolean isStarted() {
        return PRESENT && FlightRecorder.isInitialized();
    }
}
