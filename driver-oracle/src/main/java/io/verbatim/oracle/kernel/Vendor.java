package io.verbatim.oracle.kernel;

import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.spi.QueueSizes;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A vendor's half of the stand-in kernel, and what the judge must know about its stock driver. */
public interface Vendor {
    int PAGE = 4096;

    /** Ways in which a stock driver narrows, or widens, what a valid scenario may do. */
    enum Trait {
        /** Its queue pairs cannot be used again after a reset. */
        NO_RESET,
        /** Destroying a queue pair leaves its entries in the completion ring. */
        LEAVES_ENTRIES,
        /** It encodes a receive buffer of no bytes wrongly. */
        NO_EMPTY_RECEIVE_BUFFER,
        /** It does so only in a shared receive queue. */
        NO_EMPTY_SHARED_BUFFER,
        /** The key of a receive buffer has 26 bits. */
        SHORT_RECEIVE_KEYS,
        /** It encodes immediates, but the transport has none. */
        NO_IMMEDIATES,
        /** Its entries hold a pointer, so which of their bytes change differs from run to run. */
        POINTERS_IN_ENTRIES,
        /** One entry may complete several signalled sends. */
        COALESCES
    }

    /** The provider's options that stand for the knobs. */
    default Map<String, String> options() {
        return Map.of();
    }

    /** The provider's options that make its device model the device that the knobs describe. */
    default Map<String, String> modelOptions() {
        return Map.of();
    }

    void getContext(Command command);

    void createCq(KernelCq cq, int depth, Command command);

    void createQp(KernelQp qp, Command command);

    void createSrq(KernelSrq srq, Command command);

    default void createAh(Command command) {
    }

    /** Consumes the next shared receive as the device would, and returns what its entry must carry. */
    long takeShared(KernelSrq srq);

    /** Encodes a report into a zeroed entry. */
    void encode(MemorySegment entry, boolean oddLap, KernelQp qp, Report report);

    /** How many send queue positions the request at {@code position} takes. */
    default int span(KernelQp qp, int position) {
        return 1;
    }

    Set<QueuePairType> types();

    /** The operations that the stock driver posts; it refuses the others. */
    Set<Operation> operations();

    default Set<Trait> traits() {
        return Set.of();
    }

    /** The largest queue pair that random scenarios ask for. */
    QueueSizes largest(QueuePairType type);

    /** How much of what it granted the stock driver really accepts. */
    default QueueSizes usable(QueuePairType type, QueueSizes granted) {
        return granted;
    }

    /** Whether the stock driver printed this line itself, among those of the trace. */
    default boolean isLogLine(String line) {
        return false;
    }

    /**
     * Returns a line of the stock driver's trace without the defects that the oracle's README lists. This is the only
     * way for a difference to pass, so it must change no more than the defect explains.
     */
    default String corrected(String stock, String ours) {
        return stock;
    }

    /** The same for a defect that changes how many lines a scenario's command gives. It sees each command in turn. */
    default List<String> corrected(String command, List<String> stock, List<String> ours) {
        return stock;
    }
}
