package io.verbatim.uverbs.linux;

import io.verbatim.uverbs.Field;

/** Completion queues, queue pairs and shared receive queues. Source: {@code rdma/ib_user_verbs.h}. */
final class QueueAbi {
    static final int IB_USER_VERBS_CMD_CREATE_CQ = 18;
    static final int IB_USER_VERBS_CMD_DESTROY_CQ = 20;
    static final int IB_USER_VERBS_CMD_REQ_NOTIFY_CQ = 23;
    static final int IB_USER_VERBS_CMD_CREATE_QP = 24;
    static final int IB_USER_VERBS_CMD_QUERY_QP = 25;
    static final int IB_USER_VERBS_CMD_MODIFY_QP = 26;
    static final int IB_USER_VERBS_CMD_DESTROY_QP = 27;
    static final int IB_USER_VERBS_CMD_POST_SEND = 28;
    static final int IB_USER_VERBS_CMD_CREATE_SRQ = 32;
    static final int IB_USER_VERBS_CMD_MODIFY_SRQ = 33;
    static final int IB_USER_VERBS_CMD_DESTROY_SRQ = 35;

    private QueueAbi() {
    }

    interface CreateCq {
        Struct STRUCT = new Struct("ib_uverbs_create_cq", 32);
        Field USER_HANDLE = STRUCT.u64("user_handle", 8);
        Field CQE = STRUCT.u32("cqe", 16);
        Field COMP_CHANNEL = STRUCT.u32("comp_channel", 24);
    }

    interface CreateCqReply {
        Struct STRUCT = new Struct("ib_uverbs_create_cq_resp", 8);
        Field CQ_HANDLE = STRUCT.u32("cq_handle", 0);
        Field CQE = STRUCT.u32("cqe", 4);
    }

    interface ArmCq {
        Struct STRUCT = new Struct("ib_uverbs_req_notify_cq", 8);
        Field CQ_HANDLE = STRUCT.u32("cq_handle", 0);
        Field SOLICITED_ONLY = STRUCT.u32("solicited_only", 4);
    }

    interface DestroyCq {
        Struct STRUCT = new Struct("ib_uverbs_destroy_cq", 16);
        Field CQ_HANDLE = STRUCT.u32("cq_handle", 8);
    }

    interface DestroyCqReply {
        Struct STRUCT = new Struct("ib_uverbs_destroy_cq_resp", 8);
    }

    interface CreateQp {
        Struct STRUCT = new Struct("ib_uverbs_create_qp", 56);
        Field USER_HANDLE = STRUCT.u64("user_handle", 8);
        Field PD_HANDLE = STRUCT.u32("pd_handle", 16);
        Field SEND_CQ_HANDLE = STRUCT.u32("send_cq_handle", 20);
        Field RECV_CQ_HANDLE = STRUCT.u32("recv_cq_handle", 24);
        Field SRQ_HANDLE = STRUCT.u32("srq_handle", 28);
        Field MAX_SEND_WR = STRUCT.u32("max_send_wr", 32);
        Field MAX_RECV_WR = STRUCT.u32("max_recv_wr", 36);
        Field MAX_SEND_SGE = STRUCT.u32("max_send_sge", 40);
        Field MAX_RECV_SGE = STRUCT.u32("max_recv_sge", 44);
        Field MAX_INLINE_DATA = STRUCT.u32("max_inline_data", 48);
        Field SQ_SIG_ALL = STRUCT.u8("sq_sig_all", 52);
        Field QP_TYPE = STRUCT.u8("qp_type", 53);
        Field IS_SRQ = STRUCT.u8("is_srq", 54);
    }

    interface CreateQpReply {
        Struct STRUCT = new Struct("ib_uverbs_create_qp_resp", 32);
        Field QP_HANDLE = STRUCT.u32("qp_handle", 0);
        Field QPN = STRUCT.u32("qpn", 4);
        Field MAX_SEND_WR = STRUCT.u32("max_send_wr", 8);
        Field MAX_RECV_WR = STRUCT.u32("max_recv_wr", 12);
        Field MAX_SEND_SGE = STRUCT.u32("max_send_sge", 16);
        Field MAX_RECV_SGE = STRUCT.u32("max_recv_sge", 20);
        Field MAX_INLINE_DATA = STRUCT.u32("max_inline_data", 24);
    }

    interface Destination {
        Struct STRUCT = new Struct("ib_uverbs_qp_dest", 32);
        Field DGID = STRUCT.bytes("dgid", 0, 16);
        Field FLOW_LABEL = STRUCT.u32("flow_label", 16);
        Field DLID = STRUCT.u16("dlid", 20);
        Field SGID_INDEX = STRUCT.u8("sgid_index", 24);
        Field HOP_LIMIT = STRUCT.u8("hop_limit", 25);
        Field TRAFFIC_CLASS = STRUCT.u8("traffic_class", 26);
        Field SL = STRUCT.u8("sl", 27);
        Field SRC_PATH_BITS = STRUCT.u8("src_path_bits", 28);
        Field STATIC_RATE = STRUCT.u8("static_rate", 29);
        Field IS_GLOBAL = STRUCT.u8("is_global", 30);
        Field PORT_NUM = STRUCT.u8("port_num", 31);
    }

    interface ModifyQp {
        Struct STRUCT = new Struct("ib_uverbs_modify_qp", 112);
        Field DEST = STRUCT.bytes("dest", 0, 32);
        Field QP_HANDLE = STRUCT.u32("qp_handle", 64);
        Field ATTR_MASK = STRUCT.u32("attr_mask", 68);
        Field QP_STATE = STRUCT.u8("qp_state", 96);
        Field PATH_MTU = STRUCT.u8("path_mtu", 98);
        Field QKEY = STRUCT.u32("qkey", 72);
        Field RQ_PSN = STRUCT.u32("rq_psn", 76);
        Field SQ_PSN = STRUCT.u32("sq_psn", 80);
        Field DEST_QP_NUM = STRUCT.u32("dest_qp_num", 84);
        Field QP_ACCESS_FLAGS = STRUCT.u32("qp_access_flags", 88);
        Field PKEY_INDEX = STRUCT.u16("pkey_index", 92);
        Field MAX_RD_ATOMIC = STRUCT.u8("max_rd_atomic", 101);
        Field MAX_DEST_RD_ATOMIC = STRUCT.u8("max_dest_rd_atomic", 102);
        Field MIN_RNR_TIMER = STRUCT.u8("min_rnr_timer", 103);
        Field PORT_NUM = STRUCT.u8("port_num", 104);
        Field TIMEOUT = STRUCT.u8("timeout", 105);
        Field RETRY_CNT = STRUCT.u8("retry_cnt", 106);
        Field RNR_RETRY = STRUCT.u8("rnr_retry", 107);
        Field EN_SQD_ASYNC_NOTIFY = STRUCT.u8("en_sqd_async_notify", 100);
    }

    interface ExtendedModifyQp {
        Struct STRUCT = new Struct("ib_uverbs_ex_modify_qp", 120);
        Field BASE = STRUCT.bytes("base", 0, 112);
    }

    interface ExtendedModifyQpReply {
        Struct STRUCT = new Struct("ib_uverbs_ex_modify_qp_resp", 8);
    }

    interface QueryQp {
        Struct STRUCT = new Struct("ib_uverbs_query_qp", 16);
        Field QP_HANDLE = STRUCT.u32("qp_handle", 8);
        Field ATTR_MASK = STRUCT.u32("attr_mask", 12);
    }

    interface QueryQpReply {
        Struct STRUCT = new Struct("ib_uverbs_query_qp_resp", 128);
        Field QP_STATE = STRUCT.u8("qp_state", 108);
    }

    interface DestroyQp {
        Struct STRUCT = new Struct("ib_uverbs_destroy_qp", 16);
        Field QP_HANDLE = STRUCT.u32("qp_handle", 8);
    }

    interface DestroyQpReply {
        Struct STRUCT = new Struct("ib_uverbs_destroy_qp_resp", 4);
    }

    interface PostSend {
        Struct STRUCT = new Struct("ib_uverbs_post_send", 24);
        Field QP_HANDLE = STRUCT.u32("qp_handle", 8);
        Field WQE_SIZE = STRUCT.u32("wqe_size", 20);
    }

    interface PostSendReply {
        Struct STRUCT = new Struct("ib_uverbs_post_send_resp", 4);
    }

    interface SendRecord {
        Struct STRUCT = new Struct("ib_uverbs_send_wr", 56);
    }

    interface CreateSrq {
        Struct STRUCT = new Struct("ib_uverbs_create_srq", 32);
        Field USER_HANDLE = STRUCT.u64("user_handle", 8);
        Field PD_HANDLE = STRUCT.u32("pd_handle", 16);
        Field MAX_WR = STRUCT.u32("max_wr", 20);
        Field MAX_SGE = STRUCT.u32("max_sge", 24);
    }

    interface CreateSrqReply {
        Struct STRUCT = new Struct("ib_uverbs_create_srq_resp", 16);
        Field SRQ_HANDLE = STRUCT.u32("srq_handle", 0);
        Field MAX_WR = STRUCT.u32("max_wr", 4);
        Field MAX_SGE = STRUCT.u32("max_sge", 8);
    }

    interface ModifySrq {
        Struct STRUCT = new Struct("ib_uverbs_modify_srq", 16);
        Field SRQ_HANDLE = STRUCT.u32("srq_handle", 0);
        Field ATTR_MASK = STRUCT.u32("attr_mask", 4);
        Field SRQ_LIMIT = STRUCT.u32("srq_limit", 12);
    }

    interface DestroySrq {
        Struct STRUCT = new Struct("ib_uverbs_destroy_srq", 16);
        Field SRQ_HANDLE = STRUCT.u32("srq_handle", 8);
    }

    interface DestroySrqReply {
        Struct STRUCT = new Struct("ib_uverbs_destroy_srq_resp", 4);
    }
}
