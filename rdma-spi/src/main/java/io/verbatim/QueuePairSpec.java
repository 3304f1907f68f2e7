package io.verbatim;

import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How to make a {@link QueuePair} ({@code ibv_qp_init_attr}). Immutable. A queue pair accepts exactly these sizes on
 * every provider, even where the device rounds them up.
 */
public final class QueuePairSpec {
    static final int DEFAULT_DEPTH = 64;

    private final QueuePairType type;
    private final CompletionQueue sendCompletions;
    private CompletionQueue receiveCompletions;
    private @Nullable SharedReceiveQueue sharedReceives;
    private int sendDepth = DEFAULT_DEPTH;
    private int receiveDepth = DEFAULT_DEPTH;
    private int sendBuffers = 1;
    private int receiveBuffers = 1;
    private int inlineBytes;
    private boolean signalAll;
    private boolean singleThreaded;
    private boolean usualOperations = true;
    private Set<Operation> namedOperations = Set.of();

    private QueuePairSpec(QueuePairType type, CompletionQueue completions) {
        this.type = type;
        sendCompletions = completions;
        receiveCompletions = completions;
    }

    /** A queue pair of that type whose sends and receives complete on one queue. */
    public static QueuePairSpec of(QueuePairType type, CompletionQueue completions) {
        return new QueuePairSpec(type, completions);
    }

    public static QueuePairSpec reliable(CompletionQueue completions) {
        return of(QueuePairType.RC, completions);
    }

    /** Receives complete on this queue instead. */
    public QueuePairSpec withReceiveCompletions(CompletionQueue completions) {
        return with(spec -> spec.receiveCompletions = completions);
    }

    /** Takes receives from that queue, and has none of its own. Not for UC. */
    public QueuePairSpec withSharedReceives(SharedReceiveQueue queue) {
        return with(spec -> spec.sharedReceives = queue);
    }

    /** How many sends and receives may be outstanding. 64 of each. */
    public QueuePairSpec withDepths(int send, int receive) {
        return with(spec -> {
            spec.sendDepth = Require.range("The send depth", send, 1, Integer.MAX_VALUE - 1);
            spec.receiveDepth = Require.range("The receive depth", receive, 1, Integer.MAX_VALUE);
        });
    }

    /** How many buffers a send and a receive may have. 1 each. */
    public QueuePairSpec withBuffers(int send, int receive) {
        return with(spec -> {
            spec.sendBuffers = Require.range("The number of send buffers", send, 1, Integer.MAX_VALUE);
            spec.receiveBuffers = Require.range("The number of receive buffers", receive, 1, Integer.MAX_VALUE);
        });
    }

    /** How many bytes an inline request may have. 0. */
    public QueuePairSpec withInline(int bytes) {
        return with(spec -> spec.inlineBytes = Require.range("The inline size", bytes, 0, Integer.MAX_VALUE));
    }

    /** Every send completes, signalled or not. */
    public QueuePairSpec withSignalAll() {
        return with(spec -> spec.signalAll = true);
    }

    /** Drops the locks. The caller promises that one thread at a time uses the queue pair and its connection. */
    public QueuePairSpec withoutLocks() {
        return with(spec -> spec.singleThreaded = true);
    }

    /**
     * Declares the only operations that will be posted, so that a driver can keep its descriptors small. Unless this is
     * called, they are all that the device has for the type, but for masked atomics and window binds.
     */
    public QueuePairSpec withOperations(Operation... operations) {
        return with(spec -> {
            spec.usualOperations = false;
            spec.namedOperations = Set.copyOf(List.of(operations));
        });
    }

    /** Declares these operations too. Creating the queue pair fails if the device lacks one. */
    public QueuePairSpec withExtraOperations(Operation... operations) {
        return with(spec -> spec.namedOperations = Stream.concat(namedOperations.stream(), Stream.of(operations))
                .collect(Collectors.toUnmodifiableSet()));
    }

    public QueuePairType type() {
        return type;
    }

    public CompletionQueue sendCompletions() {
        return sendCompletions;
    }

    public CompletionQueue receiveCompletions() {
        return receiveCompletions;
    }

    public Optional<SharedReceiveQueue> sharedReceives() {
        return Optional.ofNullable(sharedReceives);
    }

    public int sendDepth() {
        return sendDepth;
    }

    /** 0 with a shared receive queue. */
    public int receiveDepth() {
        return sharedReceives == null ? receiveDepth : 0;
    }

    public int sendBuffers() {
        return sendBuffers;
    }

    /** 0 with a shared receive queue. */
    public int receiveBuffers() {
        return sharedReceives == null ? receiveBuffers : 0;
    }

    public int inlineBytes() {
        return inlineBytes;
    }

    public boolean signalAll() {
        return signalAll;
    }

    /** Whether it is {@link #withoutLocks()}. */
    public boolean singleThreaded() {
        return singleThreaded;
    }

    /** The declared operations on a device that offers {@code offered} for the type. */
    Set<Operation> operationsGiven(Set<Operation> offered) {
        Set<Operation> operations = EnumSet.noneOf(Operation.class);
        if (usualOperations) {
            operations.addAll(offered);
            operations.removeIf(operation -> operation.isMaskedAtomic() || operation == Operation.BIND_WINDOW);
        }
        operations.addAll(namedOperations);
        return Collections.unmodifiableSet(operations);
    }

    private QueuePairSpec with(Consumer<QueuePairSpec> change) {
        QueuePairSpec copy = new QueuePairSpec(type, sendCompletions);
        copy.receiveCompletions = receiveCompletions;
        copy.sharedReceives = sharedReceives;
        copy.sendDepth = sendDepth;
        copy.receiveDepth = receiveDepth;
        copy.sendBuffers = sendBuffers;
        copy.receiveBuffers = receiveBuffers;
        copy.inlineBytes = inlineBytes;
        copy.signalAll = signalAll;
        copy.singleThreaded = singleThreaded;
        copy.usualOperations = usualOperations;
        copy.namedOperations = namedOperations;
        change.accept(copy);
        return copy;
    }

    @Override
    public String toString() {
        return type + ", depths " + sendDepth + "/" + receiveDepth() + ", buffers " + sendBuffers + "/"
                + receiveBuffers() + ", inline " + inlineBytes + (sharedReceives == null ? "" : ", shared receives")
                + (signalAll ? ", signal all" : "") + (singleThreaded ? ", no locks" : "")
                + (usualOperations && namedOperations.isEmpty()
                        ? ""
                        : (usualOperations ? ", also " : ", only ") + new TreeSet<>(namedOperations));
    }
}
