package io.verbatim;

import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A target state and the attributes that go with the move ({@code ibv_qp_attr} and its mask). Immutable. */
public final class QueuePairChange {
    /** What a change can set ({@code ibv_qp_attr_mask}). */
    public enum Attribute {
        PORT,
        PARTITION_INDEX,
        /** Read it with {@link QueuePairChange#remoteAccess()}. */
        REMOTE_ACCESS,
        QUEUE_KEY,
        /** Read it with {@link QueuePairChange#path()}. */
        PATH,
        /** In bytes. */
        MTU,
        REMOTE_QUEUE_PAIR,
        RECEIVE_SEQUENCE,
        SEND_SEQUENCE,
        RESPONDER_DEPTH,
        INITIATOR_DEPTH,
        RNR_TIMER,
        ACK_TIMEOUT,
        RETRY_COUNT,
        RNR_RETRY_COUNT
    }

    static final int MAX_24_BITS = 0xff_ffff;

    private final QueuePairState state;
    private final Map<Attribute, Integer> values;
    private final Set<Access> remoteAccess;
    private final @Nullable AddressVector path;

    private QueuePairChange(QueuePairState state, Map<Attribute, Integer> values, Set<Access> remoteAccess,
            @Nullable AddressVector path) {
        this.state = state;
        this.values = values;
        this.remoteAccess = remoteAccess;
        this.path = path;
    }

    public static QueuePairChange to(QueuePairState state) {
        return new QueuePairChange(state, new EnumMap<>(Attribute.class), Set.of(), null);
    }

    public QueuePairChange withPort(int number) {
        return with(Attribute.PORT, number, 1, 255);
    }

    public QueuePairChange withPartitionIndex(int index) {
        return with(Attribute.PARTITION_INDEX, index, 0, 0xffff);
    }

    /** The remote operations that the queue pair serves. */
    public QueuePairChange withRemoteAccess(Set<Access> access) {
        return new QueuePairChange(state, valuesWith(Attribute.REMOTE_ACCESS, 0), Set.copyOf(access), path);
    }

    public QueuePairChange withQueueKey(int key) {
        return with(Attribute.QUEUE_KEY, key, Integer.MIN_VALUE, Integer.MAX_VALUE);
    }

    public QueuePairChange withPath(AddressVector path) {
        return new QueuePairChange(state, valuesWith(Attribute.PATH, 0), remoteAccess, path);
    }

    public QueuePairChange withMtu(int bytes) {
        return with(Attribute.MTU, Require.mtu(bytes), bytes, bytes);
    }

    public QueuePairChange withRemoteQueuePair(int number) {
        return with(Attribute.REMOTE_QUEUE_PAIR, number, 0, MAX_24_BITS);
    }

    /** The first packet sequence number to expect. */
    public QueuePairChange withReceiveSequence(int first) {
        return with(Attribute.RECEIVE_SEQUENCE, first, 0, MAX_24_BITS);
    }

    /** The first packet sequence number to send. */
    public QueuePairChange withSendSequence(int first) {
        return with(Attribute.SEND_SEQUENCE, first, 0, MAX_24_BITS);
    }

    /** {@code max_dest_rd_atomic}. */
    public QueuePairChange withResponderDepth(int depth) {
        return with(Attribute.RESPONDER_DEPTH, depth, 0, 255);
    }

    /** {@code max_rd_atomic}. */
    public QueuePairChange withInitiatorDepth(int depth) {
        return with(Attribute.INITIATOR_DEPTH, depth, 0, 255);
    }

    /** {@code min_rnr_timer}: 1 is 0.01 ms, 12 is 0.64 ms, 31 is 492 ms, and 0 is 655 ms. */
    public QueuePairChange withRnrTimerCode(int code) {
        return with(Attribute.RNR_TIMER, code, 0, 31);
    }

    /** {@code timeout}: 4.096 microseconds times 2 to the power of the code; 0 waits for ever. */
    public QueuePairChange withAckTimeoutCode(int code) {
        return with(Attribute.ACK_TIMEOUT, code, 0, 31);
    }

    public QueuePairChange withRetryCount(int count) {
        return with(Attribute.RETRY_COUNT, count, 0, 7);
    }

    /** 7 retries for ever. */
    public QueuePairChange withRnrRetryCount(int count) {
        return with(Attribute.RNR_RETRY_COUNT, count, 0, 7);
    }

    public QueuePairState state() {
        return state;
    }

    /** The attributes that are set. */
    public Set<Attribute> attributes() {
        return Collections.unmodifiableSet(values.keySet());
    }

    public boolean has(Attribute attribute) {
        return values.containsKey(attribute);
    }

    /** A numeric attribute; 0 if it is not set. */
    public int get(Attribute attribute) {
        return values.getOrDefault(attribute, 0);
    }

    /** Empty if it is not set. */
    public Set<Access> remoteAccess() {
        return remoteAccess;
    }

    public Optional<AddressVector> path() {
        return Optional.ofNullable(path);
    }

    private QueuePairChange with(Attribute attribute, int value, int least, int most) {
        Require.range(attribute.name(), value, least, most);
        return new QueuePairChange(state, valuesWith(attribute, value), remoteAccess, path);
    }

    private Map<Attribute, Integer> valuesWith(Attribute attribute, int value) {
        Map<Attribute, Integer> more = new EnumMap<>(values);
        more.put(attribute, value);
        return more;
    }

    @Override
    public String toString() {
        return "to " + state + " with " + values.keySet();
    }
}
