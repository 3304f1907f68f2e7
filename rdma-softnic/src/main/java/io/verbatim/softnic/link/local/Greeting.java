package io.verbatim.softnic.link.local;

import io.verbatim.Transport;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * The first message in each direction of a socket. Its first two fields are the same in every version.
 *
 * @param serial names the file of rings that the dialling side has made
 */
record Greeting(Identity device, int serial) {
    /** "VRBL". */
    static final int MAGIC = 0x5652_424c;
    /** Of the messages, the rings and the frames together. */
    static final int VERSION = 3;
    private static final Codes<Transport> TRANSPORTS = new Codes<>(Transport.class,
            List.of(Transport.INFINIBAND, Transport.ROCE, Transport.IWARP));

    static Greeting decode(ByteBuffer body) {
        if (body.getInt() != MAGIC) {
            throw new PeerFault("it does not speak the local link's protocol");
        }
        int version = body.getInt();
        if (version != VERSION) {
            throw new PeerFault("it has version " + version + " of the local link, and this process version " + VERSION
                    + ". Give both the same release of Verbatim");
        }
        Identity device = new Identity(body.getLong(), TRANSPORTS.at(body.get()));
        if (device.lid() == 0 || device.lid() > Identity.LAST_UNICAST_LID) {
            throw new PeerFault("it claims the LID " + device.lid());
        }
        return new Greeting(device, body.getInt());
    }

    ByteBuffer encode() {
        return ControlSocket.body().putInt(MAGIC).putInt(VERSION).putLong(device.gidLow())
                .put(TRANSPORTS.of(device.transport())).putInt(serial);
    }
}
