package io.verbatim.observe;

import io.verbatim.AsyncEvent;
import io.verbatim.Completion;
import io.verbatim.Connection;
import io.verbatim.Device;
import io.verbatim.QueuePair;
import io.verbatim.VerbsException;
import io.verbatim.internal.CmEvents;
import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;

/** The flight recorder's events. Users see their names and fields, so those must not change. */
final class Events {
    private Events() {
    }

    // The thread that notices an event is seldom the one that caused it, so a stack would mislead.
    @Category("Verbatim")
    @StackTrace(false)
    abstract static class OfDevice extends Event {
        @Label("Device")
        String device = "";
        @Label("Queue Pair")
        int queuePair;

        void about(QueuePair subject) {
            device = subject.domain().device().toString();
            queuePair = subject.number();
        }
    }

    abstract static class OfConnection extends OfDevice {
        @Label("Peer")
        String peer = "";
        @Label("Accepted")
        @Description("Whether this is the listening side")
        boolean accepted;

        void about(Connection connection, boolean listening) {
            about(connection.queuePair());
            peer = CmEvents.describe(connection.peer());
            accepted = listening;
        }
    }

    @Name("io.verbatim.ConnectionEstablished")
    @Label("Connection Established")
    static final class ConnectionEstablished extends OfConnection {
        @Label("Time Taken")
        @Timespan
        long timeTaken;

        static void emit(Connection connection, boolean accepted, long nanosTaken) {
            ConnectionEstablished event = new ConnectionEstablished();
            if (event.isEnabled()) {
                event.about(connection, accepted);
                event.timeTaken = nanosTaken;
                event.commit();
            }
        }
    }

    @Name("io.verbatim.ConnectionEnded")
    @Label("Connection Ended")
    @Description("A connection ended, or an attempt failed")
    static final class ConnectionEnded extends OfConnection {
        @Label("Was Established")
        boolean wasEstablished;
        @Label("Reason")
        String reason = "";
        @Label("Message")
        String message = "";

        static void emit(Connection connection, boolean accepted, boolean wasEstablished, VerbsException cause) {
            ConnectionEnded event = new ConnectionEnded();
            if (event.isEnabled()) {
                event.about(connection, accepted);
                event.wasEstablished = wasEstablished;
                event.reason = cause.reason().name();
                event.message = String.valueOf(cause.getMessage());
                event.commit();
            }
        }
    }

    @Name("io.verbatim.RequestFailed")
    @Label("Request Failed")
    @Description("A send or receive completed with an error other than a flush")
    static final class RequestFailed extends OfDevice {
        @Label("Request Id")
        long requestId;
        @Label("Receive")
        boolean receive;
        @Label("Status")
        String status = "";
        @Label("Vendor Code")
        int vendorCode;

        static void emit(Completion completion) {
            RequestFailed event = new RequestFailed();
            if (event.isEnabled()) {
                event.about(completion.queuePair());
                event.requestId = completion.id();
                event.receive = completion.isReceive();
                event.status = completion.status().name();
                event.vendorCode = completion.vendorCode();
                event.commit();
            }
        }
    }

    @Name("io.verbatim.AsyncEvent")
    @Label("Asynchronous Event")
    @Description("Something that happened outside any request, such as a port going down")
    static final class Asynchronous extends OfDevice {
        @Label("Type")
        String type = "";
        @Label("Port")
        int port;

        static void emit(Device device, AsyncEvent raised) {
            Asynchronous event = new Asynchronous();
            if (event.isEnabled()) {
                event.device = device.toString();
                event.queuePair = raised.queuePair().map(QueuePair::number).orElse(0);
                event.type = raised.type().name();
                event.port = raised.port();
                event.commit();
            }
        }
    }
}
