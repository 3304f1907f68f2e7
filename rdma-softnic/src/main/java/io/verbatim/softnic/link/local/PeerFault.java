package io.verbatim.softnic.link.local;

/** Another process wrote something that the format does not allow. It ends the session with that process. */
final class PeerFault extends RuntimeException {
    private static final long serialVersionUID = 1;

    PeerFault(String what) {
        super(what);
    }
}
