package io.verbatim.softnic.link.local;

import java.util.Arrays;
import java.util.List;

/** Numbers an enum's constants from 1, in an order that belongs to the format and not to the enum. */
@SuppressWarnings("EnumOrdinal") // Only as an index, on the data path.
final class Codes<E extends Enum<E>> {
    private final Class<E> type;
    private final E[] constants;
    private final byte[] codesByOrdinal;

    Codes(Class<E> type, List<E> constants) {
        this.type = type;
        this.constants = constants.toArray(Arrays.copyOf(type.getEnumConstants(), 0));
        codesByOrdinal = new byte[type.getEnumConstants().length];
        for (E constant : constants) {
            codesByOrdinal[constant.ordinal()] = (byte) (constants.indexOf(constant) + 1);
        }
    }

    byte of(E constant) {
        return codesByOrdinal[constant.ordinal()];
    }

    E at(int code) {
        if (code < 1 || code > constants.length) {
            throw new PeerFault("no " + type.getSimpleName() + " has the code " + code);
        }
        return constants[code - 1];
    }
}
