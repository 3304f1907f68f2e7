package io.verbatim.ibverbs.abi;

import io.verbatim.ibverbs.abi.Struct.Bytes;
import io.verbatim.ibverbs.abi.Struct.I32;
import io.verbatim.ibverbs.abi.Struct.I64;
import io.verbatim.ibverbs.abi.Struct.U8;

/** Layouts of the connection manager. Source: rdma-core, rdma/rdma_cma.h. */
public final class CmStructs {
    private CmStructs() {
    }

    /** The start of {@code struct rdma_event_channel}. */
    public static final class EventChannel {
        public static final Struct PREFIX = new Struct("rdma_event_channel", 4);
        public static final I32 FD = new I32("fd", 0);

        private EventChannel() {
        }
    }

    /** The start of {@code struct rdma_cm_id}. */
    public static final class CmId {
        public static final Struct PREFIX = new Struct("rdma_cm_id", 349);
        public static final I64 VERBS = new I64("verbs", 0);
        public static final Bytes SRC_ADDR = new Bytes("route.addr.src_storage", 32, 128);
        public static final Bytes DST_ADDR = new Bytes("route.addr.dst_storage", 160, 128);

        private CmId() {
        }
    }

    /** {@code struct rdma_conn_param}. */
    public static final class ConnParam {
        public static final Struct STRUCT = new Struct("rdma_conn_param", 24);
        public static final I64 PRIVATE_DATA = new I64("private_data", 0);
        public static final U8 PRIVATE_DATA_LEN = new U8("private_data_len", 8);
        public static final U8 RESPONDER_RESOURCES = new U8("responder_resources", 9);
        public static final U8 INITIATOR_DEPTH = new U8("initiator_depth", 10);
        public static final U8 FLOW_CONTROL = new U8("flow_control", 11);
        public static final U8 RETRY_COUNT = new U8("retry_count", 12);
        public static final U8 RNR_RETRY_COUNT = new U8("rnr_retry_count", 13);
        public static final U8 SRQ = new U8("srq", 14);
        public static final I32 QP_NUM = new I32("qp_num", 16);

        private ConnParam() {
        }
    }

    /** The start of {@code struct rdma_cm_event}. */
    public static final class CmEventStruct {
        public static final Struct PREFIX = new Struct("rdma_cm_event", 48);
        public static final I64 ID = new I64("id", 0);
        public static final I64 LISTEN_ID = new I64("listen_id", 8);
        public static final I32 EVENT = new I32("event", 16);
        public static final I32 STATUS = new I32("status", 20);
        public static final Bytes CONN = new Bytes("param.conn", 24, 24);

        private CmEventStruct() {
        }
    }
}
