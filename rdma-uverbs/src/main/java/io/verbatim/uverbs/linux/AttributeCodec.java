package io.verbatim.uverbs.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbatim.AddressVector;
import io.verbatim.Gid;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairChange.Attribute;
import io.verbatim.QueuePairState;
import io.verbatim.spi.linux.VerbsCodes;
import io.verbatim.uverbs.Field;
import io.verbatim.uverbs.linux.CmAbi.Attributes;
import io.verbatim.uverbs.linux.MemoryAbi.AddressAttributes;
import io.verbatim.uverbs.linux.QueueAbi.Destination;
import io.verbatim.uverbs.linux.QueueAbi.ModifyQp;
import java.lang.foreign.MemorySegment;

/** Converts paths and queue pair changes to and from the kernel's structs. */
final class AttributeCodec {
    /** The kernel has two structs with the same fields in different places. */
    private record PathFields(Field gid, Field flowLabel, Field sourceGidIndex, Field hopLimit, Field trafficClass,
            Field lid, Field serviceLevel, Field sourcePathBits, Field staticRate, Field isGlobal, Field port) {
    }

    private static final PathFields OF_ADDRESS_HANDLE = new PathFields(AddressAttributes.DGID,
            AddressAttributes.FLOW_LABEL, AddressAttributes.SGID_INDEX, AddressAttributes.HOP_LIMIT,
            AddressAttributes.TRAFFIC_CLASS, AddressAttributes.DLID, AddressAttributes.SL,
            AddressAttributes.SRC_PATH_BITS, AddressAttributes.STATIC_RATE, AddressAttributes.IS_GLOBAL,
            AddressAttributes.PORT_NUM);
    private static final PathFields OF_QUEUE_PAIR = new PathFields(Destination.DGID, Destination.FLOW_LABEL,
            Destination.SGID_INDEX, Destination.HOP_LIMIT, Destination.TRAFFIC_CLASS, Destination.DLID, Destination.SL,
            Destination.SRC_PATH_BITS, Destination.STATIC_RATE, Destination.IS_GLOBAL, Destination.PORT_NUM);

    private static final int SEQUENCE_MASK = 0xff_ffff;

    private AttributeCodec() {
    }

    /** Fills an {@code ib_uverbs_ah_attr}. */
    static void writePath(AddressVector path, MemorySegment target) {
        writePath(path, OF_ADDRESS_HANDLE, target);
    }

    /** Fills an {@code ib_uverbs_modify_qp}, all but its handle. */
    static void writeChange(QueuePairChange change, boolean asksForDrainedEvent, MemorySegment target) {
        ModifyQp.ATTR_MASK.set(target,
                VerbsCodes.mask(change) | (asksForDrainedEvent ? VerbsCodes.IBV_QP_EN_SQD_ASYNC_NOTIFY : 0));
        ModifyQp.EN_SQD_ASYNC_NOTIFY.set(target, asksForDrainedEvent);
        ModifyQp.QP_STATE.set(target, VerbsCodes.state(change.state()));
        change.path().ifPresent(path -> writePath(path, OF_QUEUE_PAIR, ModifyQp.DEST.slice(target)));
        ModifyQp.QP_ACCESS_FLAGS.set(target, VerbsCodes.access(change.remoteAccess()));
        if (change.has(Attribute.MTU)) {
            ModifyQp.PATH_MTU.set(target, VerbsCodes.mtuCode(change.get(Attribute.MTU)));
        }
        ModifyQp.PORT_NUM.set(target, change.get(Attribute.PORT));
        ModifyQp.PKEY_INDEX.set(target, change.get(Attribute.PARTITION_INDEX));
        ModifyQp.QKEY.set(target, change.get(Attribute.QUEUE_KEY));
        ModifyQp.DEST_QP_NUM.set(target, change.get(Attribute.REMOTE_QUEUE_PAIR));
        ModifyQp.RQ_PSN.set(target, change.get(Attribute.RECEIVE_SEQUENCE));
        ModifyQp.SQ_PSN.set(target, change.get(Attribute.SEND_SEQUENCE));
        ModifyQp.MAX_DEST_RD_ATOMIC.set(target, change.get(Attribute.RESPONDER_DEPTH));
        ModifyQp.MAX_RD_ATOMIC.set(target, change.get(Attribute.INITIATOR_DEPTH));
        ModifyQp.MIN_RNR_TIMER.set(target, change.get(Attribute.RNR_TIMER));
        ModifyQp.TIMEOUT.set(target, change.get(Attribute.ACK_TIMEOUT));
        ModifyQp.RETRY_CNT.set(target, change.get(Attribute.RETRY_COUNT));
        ModifyQp.RNR_RETRY.set(target, change.get(Attribute.RNR_RETRY_COUNT));
    }

    /**
     * Reads the {@code ib_uverbs_qp_attr} that the connection manager proposes for a move to {@code state}. Its access
     * rights are left out, so that the queue pair keeps those that the application gave it.
     */
    static QueuePairChange readProposal(QueuePairState state, MemorySegment source) {
        QueuePairChange change = QueuePairChange.to(state);
        for (Attribute attribute : Attribute.values()) {
            if ((Attributes.QP_ATTR_MASK.get(source) & VerbsCodes.mask(attribute)) != 0) {
                change = withProposed(change, attribute, source);
            }
        }
        return change;
    }

    private static QueuePairChange withProposed(QueuePairChange change, Attribute attribute, MemorySegment source) {
        return switch (attribute) {
            case REMOTE_ACCESS -> change;
            case PORT -> change.withPort(Attributes.PORT_NUM.get(source));
            case PARTITION_INDEX -> change.withPartitionIndex(Attributes.PKEY_INDEX.get(source));
            case QUEUE_KEY -> change.withQueueKey(Attributes.QKEY.get(source));
            case PATH -> change.withPath(readPath(Attributes.AH_ATTR.slice(source)));
            case MTU -> change.withMtu(VerbsCodes.mtuBytes(Attributes.PATH_MTU.get(source)));
            case REMOTE_QUEUE_PAIR -> change.withRemoteQueuePair(Attributes.DEST_QP_NUM.get(source));
            case RECEIVE_SEQUENCE -> change.withReceiveSequence(Attributes.RQ_PSN.get(source) & SEQUENCE_MASK);
            case SEND_SEQUENCE -> change.withSendSequence(Attributes.SQ_PSN.get(source) & SEQUENCE_MASK);
            case RESPONDER_DEPTH -> change.withResponderDepth(Attributes.MAX_DEST_RD_ATOMIC.get(source));
            case INITIATOR_DEPTH -> change.withInitiatorDepth(Attributes.MAX_RD_ATOMIC.get(source));
            case RNR_TIMER -> change.withRnrTimerCode(Attributes.MIN_RNR_TIMER.get(source));
            case ACK_TIMEOUT -> change.withAckTimeoutCode(Attributes.TIMEOUT.get(source));
            case RETRY_COUNT -> change.withRetryCount(Attributes.RETRY_CNT.get(source));
            case RNR_RETRY_COUNT -> change.withRnrRetryCount(Attributes.RNR_RETRY.get(source));
        };
    }

    private static void writePath(AddressVector path, PathFields fields, MemorySegment target) {
        fields.port.set(target, path.port());
        fields.lid.set(target, path.lid());
        fields.serviceLevel.set(target, path.serviceLevel());
        fields.sourcePathBits.set(target, path.sourcePathBits());
        fields.staticRate.set(target, path.staticRate());
        path.gid().ifPresent(gid -> {
            fields.isGlobal.set(target, true);
            fields.gid.set(target, gid.toBytes());
            fields.sourceGidIndex.set(target, path.sourceGidIndex());
            fields.flowLabel.set(target, path.flowLabel());
            fields.hopLimit.set(target, path.hopLimit());
            fields.trafficClass.set(target, path.trafficClass());
        });
    }

    private static AddressVector readPath(MemorySegment source) {
        PathFields fields = OF_ADDRESS_HANDLE;
        AddressVector path = AddressVector.fromPort(fields.port.get(source)).withLid(fields.lid.get(source))
                .withServiceLevel(fields.serviceLevel.get(source))
                .withSourcePathBits(fields.sourcePathBits.get(source)).withStaticRate(fields.staticRate.get(source));
        if (fields.isGlobal.get(source) == 0) {
            return path;
        }
        return path.withGid(Gid.of(fields.gid.slice(source).toArray(JAVA_BYTE)), fields.sourceGidIndex.get(source))
                .withFlowLabel(fields.flowLabel.get(source)).withHopLimit(fields.hopLimit.get(source))
                .withTrafficClass(fields.trafficClass.get(source));
    }
}
