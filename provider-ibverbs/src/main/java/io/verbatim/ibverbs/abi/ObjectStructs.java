package io.verbatim.ibverbs.abi;

import io.verbatim.ibverbs.abi.Struct.Bytes;
import io.verbatim.ibverbs.abi.Struct.I32;
import io.verbatim.ibverbs.abi.Struct.I64;
import io.verbatim.ibverbs.abi.Struct.U16;
import io.verbatim.ibverbs.abi.Struct.U8;

/** Layouts for making and changing queues, regions and windows. Source: rdma-core, infiniband/verbs.h. */
public final class ObjectStructs {
    private ObjectStructs() {
    }

    /** The start of {@code struct ibv_mr}. */
    public static final class IbvMr {
        public static final Struct PREFIX = new Struct("ibv_mr", 44);
        public static final I32 LKEY = new I32("lkey", 36);
        public static final I32 RKEY = new I32("rkey", 40);

        private IbvMr() {
        }
    }

    /** The start of {@code struct ibv_mw}. */
    public static final class IbvMw {
        public static final Struct PREFIX = new Struct("ibv_mw", 20);
        public static final I32 RKEY = new I32("rkey", 16);

        private IbvMw() {
        }
    }

    /** The start of {@code struct ibv_cq}. */
    public static final class IbvCq {
        public static final Struct PREFIX = new Struct("ibv_cq", 32);
        public static final I32 CQE = new I32("cqe", 28);

        private IbvCq() {
        }
    }

    /** The start of {@code struct ibv_qp}. */
    public static final class IbvQp {
        public static final Struct PREFIX = new Struct("ibv_qp", 56);
        public static final I32 QP_NUM = new I32("qp_num", 52);

        private IbvQp() {
        }
    }

    /** {@code struct ibv_ah_attr}. */
    public static final class AhAttr {
        public static final Struct STRUCT = new Struct("ibv_ah_attr", 32);
        public static final Bytes DGID = new Bytes("grh.dgid", 0, 16);
        public static final I32 FLOW_LABEL = new I32("grh.flow_label", 16);
        public static final U8 SGID_INDEX = new U8("grh.sgid_index", 20);
        public static final U8 HOP_LIMIT = new U8("grh.hop_limit", 21);
        public static final U8 TRAFFIC_CLASS = new U8("grh.traffic_class", 22);
        public static final U16 DLID = new U16("dlid", 24);
        public static final U8 SL = new U8("sl", 26);
        public static final U8 SRC_PATH_BITS = new U8("src_path_bits", 27);
        public static final U8 STATIC_RATE = new U8("static_rate", 28);
        public static final U8 IS_GLOBAL = new U8("is_global", 29);
        public static final U8 PORT_NUM = new U8("port_num", 30);

        private AhAttr() {
        }
    }

    /** {@code struct ibv_srq_init_attr}. */
    public static final class SrqInitAttr {
        public static final Struct STRUCT = new Struct("ibv_srq_init_attr", 24);
        public static final I32 MAX_WR = new I32("attr.max_wr", 8);
        public static final I32 MAX_SGE = new I32("attr.max_sge", 12);

        private SrqInitAttr() {
        }
    }

    /** {@code struct ibv_srq_attr}. */
    public static final class SrqAttr {
        public static final Struct STRUCT = new Struct("ibv_srq_attr", 12);
        public static final I32 SRQ_LIMIT = new I32("srq_limit", 8);

        private SrqAttr() {
        }
    }

    /** {@code struct ibv_qp_init_attr}. */
    public static final class QpInitAttr {
        public static final Struct STRUCT = new Struct("ibv_qp_init_attr", 64);
        public static final I64 SEND_CQ = new I64("send_cq", 8);
        public static final I64 RECV_CQ = new I64("recv_cq", 16);
        public static final I64 SRQ = new I64("srq", 24);
        public static final I32 MAX_SEND_WR = new I32("cap.max_send_wr", 32);
        public static final I32 MAX_RECV_WR = new I32("cap.max_recv_wr", 36);
        public static final I32 MAX_SEND_SGE = new I32("cap.max_send_sge", 40);
        public static final I32 MAX_RECV_SGE = new I32("cap.max_recv_sge", 44);
        public static final I32 MAX_INLINE_DATA = new I32("cap.max_inline_data", 48);
        public static final I32 QP_TYPE = new I32("qp_type", 52);
        public static final I32 SQ_SIG_ALL = new I32("sq_sig_all", 56);

        private QpInitAttr() {
        }
    }

    /** {@code struct ibv_qp_attr}. */
    public static final class QpAttr {
        public static final Struct STRUCT = new Struct("ibv_qp_attr", 144);
        public static final I32 QP_STATE = new I32("qp_state", 0);
        public static final I32 PATH_MTU = new I32("path_mtu", 8);
        public static final I32 QKEY = new I32("qkey", 16);
        public static final I32 RQ_PSN = new I32("rq_psn", 20);
        public static final I32 SQ_PSN = new I32("sq_psn", 24);
        public static final I32 DEST_QP_NUM = new I32("dest_qp_num", 28);
        public static final I32 QP_ACCESS_FLAGS = new I32("qp_access_flags", 32);
        public static final Bytes AH_ATTR = new Bytes("ah_attr", 56, 32);
        public static final U16 PKEY_INDEX = new U16("pkey_index", 120);
        public static final U8 EN_SQD_ASYNC_NOTIFY = new U8("en_sqd_async_notify", 124);
        public static final U8 MAX_RD_ATOMIC = new U8("max_rd_atomic", 126);
        public static final U8 MAX_DEST_RD_ATOMIC = new U8("max_dest_rd_atomic", 127);
        public static final U8 MIN_RNR_TIMER = new U8("min_rnr_timer", 128);
        public static final U8 PORT_NUM = new U8("port_num", 129);
        public static final U8 TIMEOUT = new U8("timeout", 130);
        public static final U8 RETRY_CNT = new U8("retry_cnt", 131);
        public static final U8 RNR_RETRY = new U8("rnr_retry", 132);

        private QpAttr() {
        }
    }
}
