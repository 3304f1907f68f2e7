package io.verbatim.oracle.scenario;

import io.verbatim.Access;
import io.verbatim.Operation;
import io.verbatim.oracle.kernel.DataWindow;
import io.verbatim.oracle.kernel.Vendor;
import io.verbatim.oracle.text.ScenarioException;
import io.verbatim.oracle.text.Words;
import io.verbatim.spi.AddressHandleDriver;
import io.verbatim.spi.RegionDriver;
import io.verbatim.spi.SendWork;
import io.verbatim.spi.VendorVerb;
import io.verbatim.spi.WindowBinding;
import io.verbatim.spi.WindowDriver;
import io.verbatim.spi.linux.VerbsCodes;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A parsed send request. A value that its operation does not use is junk, so that a driver that reads it shows. */
final class Send extends Buffers implements SendWork {
    private static final long JUNK = 0xbad0_bad1_bad2_bad3L;
    private static final int REMOTE_READ_AND_WRITE = 6;

    private record Binding(WindowDriver window, int oldKey, int newKey, RegionDriver region, long address, long length,
            int rights) implements WindowBinding {
        @Override
        public boolean grants(Access access) {
            return (rights & VerbsCodes.access(access)) != 0;
        }
    }

    private final Operation operation;
    private final boolean signaled;
    private final boolean solicited;
    private final boolean fenced;
    private final boolean inline;
    private final MemorySegment data;
    private final @Nullable AddressHandleDriver destination;
    private final @Nullable Window window;
    private final @Nullable Binding binding;
    private final long remoteAddress;
    private final long remoteKey;
    private final long immediate;
    private final long keyToInvalidate;
    private final long compare;
    private final long operand;
    private final long destinationQueuePair;
    private final long destinationQueueKey;

    Send(Operation operation, Words words, long defaultId, Inventory inventory, MemorySegment data,
            @Nullable AddressHandleDriver destination) {
        super(words, defaultId);
        this.operation = operation;
        this.data = data;
        this.destination = destination;
        signaled = words.flag("signaled");
        solicited = words.flag("solicited");
        fenced = words.flag("fence");
        // The flag means nothing on other operations, and the core never passes it on.
        inline = words.flag("inline") && (operation.isSend() || operation.isWrite());
        window = operation == Operation.BIND_WINDOW ? inventory.mws.pick(words) : null;
        binding = window == null ? null : binding(window, inventory.mrs.pick(words), words);
        boolean remote = operation.isWrite() || operation == Operation.READ || operation.isAtomic();
        boolean invalidates = operation == Operation.SEND_WITH_INVALIDATE || operation == Operation.LOCAL_INVALIDATE;
        remoteAddress = take(words, "raddr", remote);
        remoteKey = take(words, "rkey", remote);
        immediate = take(words, "imm", operation.hasImmediate());
        keyToInvalidate = take(words, "inv", invalidates);
        compare = take(words, "compare", operation == Operation.COMPARE_AND_SWAP);
        operand = take(words, operation == Operation.FETCH_AND_ADD ? "add" : "swap", operation.isAtomic());
        destinationQueuePair = take(words, "dest", destination != null);
        destinationQueueKey = take(words, "qkey", destination != null);
    }

    private static long take(Words words, String key, boolean used) {
        long value = words.number(key, 0);
        return used ? value : JUNK;
    }

    private static Binding binding(Window window, RegionDriver region, Words words) {
        int nextKey = (window.key & ~0xff) | ((window.key + 1) & 0xff);
        return new Binding(window.driver, window.key, words.integer("rkey", nextKey), region,
                words.number("addr", DataWindow.ADDRESS), words.number("length", Vendor.PAGE),
                words.integer("access", REMOTE_READ_AND_WRITE));
    }

    /** The driver has taken the request. */
    void posted() {
        if (window != null) {
            window.key = binding().newKey();
        }
    }

    @Override
    public void copyInline(int buffer, int from, MemorySegment target, long targetOffset, int length) {
        Objects.checkFromIndexSize(from, length, length(buffer));
        long offset = address(buffer) - DataWindow.ADDRESS;
        if (length == 0) {
            return;
        }
        if (offset < 0 || offset > DataWindow.BYTES - length(buffer)) {
            throw new ScenarioException("inline data must lie in the region data");
        }
        MemorySegment.copy(data, offset + from, target, targetOffset, length);
    }

    @Override
    public Operation operation() {
        return operation;
    }

    @Override
    public boolean signaled() {
        return signaled;
    }

    @Override
    public boolean solicited() {
        return solicited;
    }

    @Override
    public boolean fenced() {
        return fenced;
    }

    @Override
    public boolean inline() {
        return inline;
    }

    @Override
    public long remoteAddress() {
        return remoteAddress;
    }

    @Override
    public int remoteKey() {
        return (int) remoteKey;
    }

    @Override
    public int immediate() {
        return (int) immediate;
    }

    @Override
    public int keyToInvalidate() {
        return (int) keyToInvalidate;
    }

    @Override
    public long compare() {
        return compare;
    }

    @Override
    public long compareMask() {
        return JUNK;
    }

    @Override
    public long operand() {
        return operand;
    }

    @Override
    public long operandMask() {
        return JUNK;
    }

    @Override
    public AddressHandleDriver destination() {
        return Objects.requireNonNull(destination);
    }

    @Override
    public int destinationQueuePair() {
        return (int) destinationQueuePair;
    }

    @Override
    public int destinationQueueKey() {
        return (int) destinationQueueKey;
    }

    @Override
    public WindowBinding binding() {
        return Objects.requireNonNull(binding);
    }

    @Override
    public VendorVerb vendorVerb() {
        throw new IllegalStateException("A scenario has no vendor verbs");
    }
}
