package io.verbatim.uverbs.linux;

import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.linux.NetlinkAbi.Attribute;
import io.verbatim.uverbs.linux.NetlinkAbi.Header;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Asks the kernel's routing socket one question, which it answers before the call returns.
 *
 * <pre>
 * | header | the struct of that kind of message | attribute: length, type, value | attribute | ...
 * </pre>
 */
final class Netlink {
    /** An answer's struct, and its attributes by type. */
    record Answer(MemorySegment body, Map<Integer, MemorySegment> attributes) {
    }

    private static final int ANSWER_BYTES = 32 * 1024;

    private Netlink() {
    }

    /** Empty if the kernel has no such route, neighbour or link. Each value's length is a multiple of 4. */
    static Optional<Answer> ask(int type, MemorySegment body, Map<Integer, byte[]> attributes) {
        int socket =
                Libc.socket(NetlinkAbi.AF_NETLINK, NetlinkAbi.SOCK_RAW | Libc.O_NONBLOCK, NetlinkAbi.NETLINK_ROUTE);
        check(socket);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment callState = Libc.callState(arena);
            MemorySegment buffer = arena.allocate(ANSWER_BYTES, Long.BYTES);
            check(Libc.write(callState, socket, question(arena, type, body, attributes)));
            check(Libc.read(callState, socket, buffer));
            if (Header.TYPE.get(buffer) == NetlinkAbi.NLMSG_ERROR) {
                return Optional.empty();
            }
            MemorySegment answer = MemorySegment.ofArray(
                    buffer.asSlice(0, Header.LENGTH.get(buffer)).toArray(ValueLayout.JAVA_BYTE))
                    .asSlice(Header.STRUCT.size());
            return Optional.of(new Answer(answer, attributesOf(answer.asSlice(body.byteSize()))));
        } finally {
            Libc.close(socket);
        }
    }

    /** Splits a run of attributes, such as the value of a nested one. */
    static Map<Integer, MemorySegment> attributesOf(MemorySegment run) {
        Map<Integer, MemorySegment> attributes = new HashMap<>();
        int headerBytes = Attribute.STRUCT.size();
        for (long offset = 0; offset + headerBytes <= run.byteSize();) {
            MemorySegment attribute = run.asSlice(offset);
            int length = Attribute.LENGTH.get(attribute);
            attributes.put(Attribute.TYPE.get(attribute) & ~NetlinkAbi.NLA_F_NESTED,
                    attribute.asSlice(headerBytes, length - headerBytes));
            offset += (length + NetlinkAbi.NLA_ALIGNTO - 1) & -NetlinkAbi.NLA_ALIGNTO;
        }
        return attributes;
    }

    private static MemorySegment question(Arena arena, int type, MemorySegment body, Map<Integer, byte[]> attributes) {
        List<MemorySegment> parts = new ArrayList<>(List.of(Header.STRUCT.createWith(Header.TYPE, type), body));
        attributes.forEach((attributeType, value) -> {
            MemorySegment header = Attribute.STRUCT.createWith(Attribute.TYPE, attributeType);
            Attribute.LENGTH.set(header, header.byteSize() + value.length);
            parts.add(header);
            parts.add(MemorySegment.ofArray(value));
        });
        MemorySegment message = CommandChannel.joined(arena, parts.toArray(MemorySegment[]::new));
        Header.LENGTH.set(message, message.byteSize());
        Header.FLAGS.set(message, NetlinkAbi.NLM_F_REQUEST);
        return message;
    }

    private static void check(long result) {
        if (result < 0) {
            throw Errno.failure((int) -result, "ask the kernel for a route", Reason.UNAVAILABLE,
                    "RoCE datagrams need a netlink socket. Allow AF_NETLINK in this process's sandbox");
        }
    }
}
