package io.verbatim.uverbs.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.IoctlMethod;
import io.verbatim.uverbs.IoctlMethod.Attribute;
import io.verbatim.uverbs.IoctlMethod.Kind;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.linux.DeviceAbi.ExtendedHeader;
import io.verbatim.uverbs.linux.DeviceAbi.Header;
import io.verbatim.uverbs.linux.DeviceAbi.IoctlAttribute;
import io.verbatim.uverbs.linux.DeviceAbi.IoctlHeader;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * An open {@code /dev/infiniband/uverbsN}. It frames commands in the kernel's three forms, and each method that sends
 * one returns 0 or the errno.
 *
 * <pre>
 * plain     | header | core request, whose first 8 bytes point to the reply | private request |
 * extended  | header | extended header, with that pointer | core request | private request |
 * reply     | core reply | private reply |
 * ioctl     | header | attribute | attribute | ...
 * </pre>
 */
final class CommandChannel implements AutoCloseable {
    /**
     * A framed command with room for its reply. One thread at a time may send it. Sending it twice must do no
     * harm, since a failure is repeated to learn its errno.
     */
    record Prepared(CommandChannel channel, MemorySegment message, MemorySegment reply, MemorySegment callState) {
        int send() {
            return Libc.writes(channel.descriptor, message)
                    ? 0
                    : errnoOf(Libc.write(callState, channel.descriptor, message));
        }
    }

    static final MemorySegment NO_REPLY = MemorySegment.ofArray(new byte[0]);

    private static final int CLOSED = -1;

    private final String device;
    private final int driverId;
    private volatile int descriptor;

    CommandChannel(SysfsDevice device, int driverId) {
        this.device = device.name();
        this.driverId = driverId;
        descriptor = Libc.open(device.node(), 0);
        if (descriptor < 0) {
            throw Errno.failure(-descriptor, "open " + device.name() + " through " + device.node());
        }
    }

    int descriptor() {
        return descriptor;
    }

    /** Throws unless {@code errno} is 0. {@code action} follows "Cannot". */
    void check(int errno, String action) {
        if (errno != 0) {
            throw Errno.failure(errno, action + " on " + device);
        }
    }

    /** Like {@link #check}, for destroying: the removal of a device has destroyed its objects already. */
    void checkDestroyed(int errno, String action) {
        check(errno == Errno.EIO ? 0 : errno, action);
    }

    int send(int command, MemorySegment request, MemorySegment reply, VendorData data) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment replies = joined(arena, reply, data.reply());
            return exchange(arena, plain(arena, command, request, data.request(), replies), replies, reply, data);
        }
    }

    /** The extended form counts in words of 8 bytes, so the private parts are padded. */
    int sendExtended(int command, MemorySegment request, MemorySegment reply, VendorData data) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment replies = joined(arena, reply, padded(data.reply()));
            MemorySegment header = Header.STRUCT.create();
            Header.COMMAND.set(header, command | DeviceAbi.IB_USER_VERBS_CMD_FLAG_EXTENDED);
            Header.IN_WORDS.set(header, request.byteSize() / Long.BYTES);
            Header.OUT_WORDS.set(header, reply.byteSize() / Long.BYTES);
            MemorySegment privateRequest = padded(data.request());
            MemorySegment extension = ExtendedHeader.STRUCT.create();
            ExtendedHeader.RESPONSE.set(extension, replies.address());
            ExtendedHeader.PROVIDER_IN_WORDS.set(extension, privateRequest.byteSize() / Long.BYTES);
            ExtendedHeader.PROVIDER_OUT_WORDS.set(extension, (replies.byteSize() - reply.byteSize()) / Long.BYTES);
            return exchange(arena, joined(arena, header, extension, request, privateRequest), replies, reply, data);
        }
    }

    /** Frames a command once, for a data path that sends it again and again without allocating. */
    Prepared prepare(int command, MemorySegment request, int replyBytes) {
        Arena arena = Arena.ofAuto();
        MemorySegment reply = arena.allocate(replyBytes, Long.BYTES);
        return new Prepared(this, plain(arena, command, request, NO_REPLY, reply), reply, Libc.callState(arena));
    }

    int invoke(IoctlMethod method) {
        try (Arena arena = Arena.ofConfined()) {
            List<Attribute> attributes = method.attributes();
            MemorySegment message = arena.allocate(attributeOffset(attributes.size()), Long.BYTES);
            IoctlHeader.LENGTH.set(message, message.byteSize());
            IoctlHeader.OBJECT_ID.set(message, method.objectId());
            IoctlHeader.METHOD_ID.set(message, method.methodId());
            IoctlHeader.NUM_ATTRS.set(message, attributes.size());
            IoctlHeader.DRIVER_ID.set(message, driverId);
            for (int i = 0; i < attributes.size(); i++) {
                encode(attributes.get(i), message.asSlice(attributeOffset(i)));
            }
            int errno = errnoOf(Libc.ioctl(descriptor, DeviceAbi.RDMA_VERBS_IOCTL, message));
            for (int i = 0; i < attributes.size(); i++) {
                if (attributes.get(i).kind() == Kind.NEW_OBJECT) {
                    attributes.get(i).bytes().copyFrom(IoctlAttribute.DATA.slice(message.asSlice(attributeOffset(i))));
                }
            }
            return errno;
        }
    }

    @Override
    public void close() {
        int open = descriptor;
        descriptor = CLOSED;
        Libc.close(open);
    }

    /** Handles, and inputs of up to 8 bytes, lie in the attribute itself; the rest goes by pointer. */
    private static void encode(Attribute attribute, MemorySegment target) {
        MemorySegment bytes = attribute.bytes();
        boolean handle = attribute.kind() == Kind.OBJECT || attribute.kind() == Kind.NEW_OBJECT;
        IoctlAttribute.ATTR_ID.set(target, attribute.id());
        IoctlAttribute.FLAGS.set(target, DeviceAbi.UVERBS_ATTR_F_MANDATORY);
        IoctlAttribute.LEN.set(target, handle ? 0 : bytes.byteSize());
        if (attribute.kind() != Kind.OUTPUT && bytes.byteSize() <= Long.BYTES) {
            IoctlAttribute.DATA.slice(target).copyFrom(bytes);
        } else {
            IoctlAttribute.DATA.set(target, bytes.address());
        }
    }

    private static long attributeOffset(int index) {
        return IoctlHeader.STRUCT.size() + (long) index * IoctlAttribute.STRUCT.size();
    }

    private static MemorySegment plain(Arena arena, int command, MemorySegment request, MemorySegment privateRequest,
            MemorySegment replies) {
        MemorySegment message = joined(arena, Header.STRUCT.create(), request, privateRequest);
        Header.COMMAND.set(message, command);
        Header.IN_WORDS.set(message, message.byteSize() / Integer.BYTES);
        Header.OUT_WORDS.set(message, replies.byteSize() / Integer.BYTES);
        if (replies.byteSize() > 0) {
            message.set(JAVA_LONG_UNALIGNED, Header.STRUCT.size(), replies.address());
        }
        return message;
    }

    private int exchange(Arena arena, MemorySegment message, MemorySegment replies, MemorySegment reply,
            VendorData data) {
        int errno = errnoOf(Libc.write(Libc.callState(arena), descriptor, message));
        if (errno == 0) {
            reply.copyFrom(replies.asSlice(0, reply.byteSize()));
            data.reply().copyFrom(replies.asSlice(reply.byteSize(), data.reply().byteSize()));
        }
        return errno;
    }

    static int errnoOf(long result) {
        return result < 0 ? (int) -result : 0;
    }

    static MemorySegment joined(Arena arena, MemorySegment... parts) {
        long length = 0;
        for (MemorySegment part : parts) {
            length += part.byteSize();
        }
        MemorySegment whole = arena.allocate(length, Long.BYTES);
        long offset = 0;
        for (MemorySegment part : parts) {
            whole.asSlice(offset).copyFrom(part);
            offset += part.byteSize();
        }
        return whole;
    }

    private static MemorySegment padded(MemorySegment part) {
        return MemorySegment.ofArray(new long[Math.toIntExact(Math.ceilDiv(part.byteSize(), Long.BYTES))])
                .copyFrom(part);
    }
}
