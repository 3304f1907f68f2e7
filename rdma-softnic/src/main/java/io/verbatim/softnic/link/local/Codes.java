package io.verbatim.softnic.link.local;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Numbers an enum's constants from 1, in an order that belongs to the format and not to the enum. */
final class Codes<E extends Enum<E>> {
    private final Class<E> type;
    private final List<E> constants;
    private final Map<E, Byte> codes;

    Codes(Class<E> type, List<E> constants) {
        this.type = type;
        this.constants = constants;
        codes = new EnumMap<>(type);
        for (E constant : constants) {
            codes.put(constant, (byte) (codes.size() + 1));
        }
    }

    byte of(E constant) {
        return Objects.requireNonNull(codes.get(constant));
    }

    E at(int code) {
        if (code < 1 || code > constants.size()) {
            throw new PeerFault("no " + type.getSimpleName() + " has the code " + code);
        }
        return constants.get(code - 1);
    }
}
