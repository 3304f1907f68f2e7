package io.verbatim.ibverbs;

import static io.verbatim.ibverbs.abi.Pointers.NULL;

import io.verbatim.AddressVector;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairChange.Attribute;
import io.verbatim.QueuePairType;
import io.verbatim.ibverbs.abi.ObjectStructs.AhAttr;
import io.verbatim.ibverbs.abi.ObjectStructs.QpAttr;
import io.verbatim.ibverbs.abi.ObjectStructs.QpInitAttr;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.linux.VerbsCodes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Fills the structs that create and change queue pairs and address handles. */
final class QueuePairAttributes {
    private QueuePairAttributes() {
    }

    /** An {@code ibv_qp_init_attr}. */
    static MemorySegment forCreation(Arena arena, QueuePairType type, QueueSizes sizes, Handle sendCompletions,
            Handle receiveCompletions) {
        MemorySegment struct = QpInitAttr.STRUCT.allocate(arena);
        QpInitAttr.QP_TYPE.set(struct, VerbsCodes.type(type));
        QpInitAttr.SEND_CQ.set(struct, sendCompletions.address());
        QpInitAttr.RECV_CQ.set(struct, receiveCompletions.address());
        QpInitAttr.MAX_SEND_WR.set(struct, sizes.sendDepth());
        QpInitAttr.MAX_RECV_WR.set(struct, sizes.receiveDepth());
        QpInitAttr.MAX_SEND_SGE.set(struct, sizes.sendBuffers());
        QpInitAttr.MAX_RECV_SGE.set(struct, sizes.receiveBuffers());
        QpInitAttr.MAX_INLINE_DATA.set(struct, sizes.inlineBytes());
        return struct;
    }

    /** The sizes that {@code ibv_create_qp} wrote back. */
    static QueueSizes granted(MemorySegment struct) {
        boolean shared = QpInitAttr.SRQ.get(struct) != NULL;
        return QueueSizes.ofDepths(QpInitAttr.MAX_SEND_WR.get(struct), shared ? 0 : QpInitAttr.MAX_RECV_WR.get(struct))
                .withBuffers(QpInitAttr.MAX_SEND_SGE.get(struct), shared ? 0 : QpInitAttr.MAX_RECV_SGE.get(struct))
                .withInline(QpInitAttr.MAX_INLINE_DATA.get(struct));
    }

    /** An {@code ibv_qp_attr}. */
    static MemorySegment forChange(Arena arena, QueuePairChange change) {
        MemorySegment struct = QpAttr.STRUCT.allocate(arena);
        QpAttr.QP_STATE.set(struct, VerbsCodes.state(change.state()));
        for (Attribute attribute : change.attributes()) {
            int value = change.get(attribute);
            switch (attribute) {
                case PORT -> QpAttr.PORT_NUM.set(struct, value);
                case PARTITION_INDEX -> QpAttr.PKEY_INDEX.set(struct, value);
                case REMOTE_ACCESS -> QpAttr.QP_ACCESS_FLAGS.set(struct, VerbsCodes.access(change.remoteAccess()));
                case QUEUE_KEY -> QpAttr.QKEY.set(struct, value);
                case PATH -> writePath(change.path().orElseThrow(), QpAttr.AH_ATTR.of(struct));
                case MTU -> QpAttr.PATH_MTU.set(struct, VerbsCodes.mtuCode(value));
                case REMOTE_QUEUE_PAIR -> QpAttr.DEST_QP_NUM.set(struct, value);
                case RECEIVE_SEQUENCE -> QpAttr.RQ_PSN.set(struct, value);
                case SEND_SEQUENCE -> QpAttr.SQ_PSN.set(struct, value);
                case RESPONDER_DEPTH -> QpAttr.MAX_DEST_RD_ATOMIC.set(struct, value);
                case INITIATOR_DEPTH -> QpAttr.MAX_RD_ATOMIC.set(struct, value);
                case RNR_TIMER -> QpAttr.MIN_RNR_TIMER.set(struct, value);
                case ACK_TIMEOUT -> QpAttr.TIMEOUT.set(struct, value);
                case RETRY_COUNT -> QpAttr.RETRY_CNT.set(struct, value);
                case RNR_RETRY_COUNT -> QpAttr.RNR_RETRY.set(struct, value);
            }
        }
        return struct;
    }

    /** Fills a zeroed {@code ibv_ah_attr}. */
    static void writePath(AddressVector path, MemorySegment struct) {
        AhAttr.PORT_NUM.set(struct, path.port());
        AhAttr.DLID.set(struct, path.lid());
        AhAttr.SL.set(struct, path.serviceLevel());
        AhAttr.SRC_PATH_BITS.set(struct, path.sourcePathBits());
        AhAttr.STATIC_RATE.set(struct, path.staticRate());
        path.gid().ifPresent(gid -> {
            AhAttr.IS_GLOBAL.set(struct, 1);
            AhAttr.DGID.of(struct).copyFrom(MemorySegment.ofArray(gid.toBytes()));
            AhAttr.SGID_INDEX.set(struct, path.sourceGidIndex());
            AhAttr.FLOW_LABEL.set(struct, path.flowLabel());
            AhAttr.HOP_LIMIT.set(struct, path.hopLimit());
            AhAttr.TRAFFIC_CLASS.set(struct, path.trafficClass());
        });
    }
}
