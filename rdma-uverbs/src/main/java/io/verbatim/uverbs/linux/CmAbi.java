package io.verbatim.uverbs.linux;

import io.verbatim.uverbs.Field;

/** The connection manager. Source: {@code rdma/rdma_user_cm.h}. */
final class CmAbi {
    static final int RDMA_USER_CM_CMD_CREATE_ID = 0;
    static final int RDMA_USER_CM_CMD_DESTROY_ID = 1;
    static final int RDMA_USER_CM_CMD_BIND_IP = 2;
    static final int RDMA_USER_CM_CMD_RESOLVE_IP = 3;
    static final int RDMA_USER_CM_CMD_RESOLVE_ROUTE = 4;
    static final int RDMA_USER_CM_CMD_QUERY_ROUTE = 5;
    static final int RDMA_USER_CM_CMD_CONNECT = 6;
    static final int RDMA_USER_CM_CMD_LISTEN = 7;
    static final int RDMA_USER_CM_CMD_ACCEPT = 8;
    static final int RDMA_USER_CM_CMD_REJECT = 9;
    static final int RDMA_USER_CM_CMD_DISCONNECT = 10;
    static final int RDMA_USER_CM_CMD_INIT_QP_ATTR = 11;
    static final int RDMA_USER_CM_CMD_GET_EVENT = 12;
    static final int RDMA_PS_TCP = 0x106;
    static final int RDMA_PS_IPOIB = 2;

    private CmAbi() {
    }

    interface Header {
        Struct STRUCT = new Struct("rdma_ucm_cmd_hdr", 8);
        Field CMD = STRUCT.u32("cmd", 0);
        Field IN = STRUCT.u16("in", 4);
        Field OUT = STRUCT.u16("out", 6);
    }

    interface CreateId {
        Struct STRUCT = new Struct("rdma_ucm_create_id", 24);
        Field UID = STRUCT.u64("uid", 0);
        Field RESPONSE = STRUCT.u64("response", 8);
        Field PS = STRUCT.u16("ps", 16);
    }

    interface CreateIdReply {
        Struct STRUCT = new Struct("rdma_ucm_create_id_resp", 4);
        Field ID = STRUCT.u32("id", 0);
    }

    interface DestroyId {
        Struct STRUCT = new Struct("rdma_ucm_destroy_id", 16);
        Field RESPONSE = STRUCT.u64("response", 0);
        Field ID = STRUCT.u32("id", 8);
    }

    interface DestroyIdReply {
        Struct STRUCT = new Struct("rdma_ucm_destroy_id_resp", 4);
    }

    interface Bind {
        Struct STRUCT = new Struct("rdma_ucm_bind_ip", 40);
        Field ADDR = STRUCT.bytes("addr", 8, 28);
        Field ID = STRUCT.u32("id", 36);
    }

    interface ResolveAddress {
        Struct STRUCT = new Struct("rdma_ucm_resolve_ip", 64);
        Field SRC_ADDR = STRUCT.bytes("src_addr", 0, 28);
        Field DST_ADDR = STRUCT.bytes("dst_addr", 28, 28);
        Field ID = STRUCT.u32("id", 56);
        Field TIMEOUT_MS = STRUCT.u32("timeout_ms", 60);
    }

    interface ResolveRoute {
        Struct STRUCT = new Struct("rdma_ucm_resolve_route", 8);
        Field ID = STRUCT.u32("id", 0);
        Field TIMEOUT_MS = STRUCT.u32("timeout_ms", 4);
    }

    interface Query {
        Struct STRUCT = new Struct("rdma_ucm_query", 16);
        Field RESPONSE = STRUCT.u64("response", 0);
        Field ID = STRUCT.u32("id", 8);
    }

    interface QueryRouteReply {
        Struct STRUCT = new Struct("rdma_ucm_query_route_resp", 208);
        Field NODE_GUID = STRUCT.u64("node_guid", 0);
        Field SRC_ADDR = STRUCT.bytes("src_addr", 136, 28);
        Field DST_ADDR = STRUCT.bytes("dst_addr", 164, 28);
    }

    interface Parameters {
        Struct STRUCT = new Struct("rdma_ucm_conn_param", 272);
        Field QP_NUM = STRUCT.u32("qp_num", 0);
        Field PRIVATE_DATA = STRUCT.bytes("private_data", 8, 256);
        Field PRIVATE_DATA_LEN = STRUCT.u8("private_data_len", 264);
        Field RESPONDER_RESOURCES = STRUCT.u8("responder_resources", 266);
        Field INITIATOR_DEPTH = STRUCT.u8("initiator_depth", 267);
        Field RETRY_COUNT = STRUCT.u8("retry_count", 269);
        Field RNR_RETRY_COUNT = STRUCT.u8("rnr_retry_count", 270);
        Field VALID = STRUCT.u8("valid", 271);
    }

    interface Connect {
        Struct STRUCT = new Struct("rdma_ucm_connect", 288);
        Field CONN_PARAM = STRUCT.bytes("conn_param", 0, 272);
        Field ID = STRUCT.u32("id", 272);
    }

    interface Listen {
        Struct STRUCT = new Struct("rdma_ucm_listen", 8);
        Field ID = STRUCT.u32("id", 0);
        Field BACKLOG = STRUCT.u32("backlog", 4);
    }

    interface Accept {
        Struct STRUCT = new Struct("rdma_ucm_accept", 296);
        Field UID = STRUCT.u64("uid", 0);
        Field CONN_PARAM = STRUCT.bytes("conn_param", 8, 272);
        Field ID = STRUCT.u32("id", 280);
    }

    interface Reject {
        Struct STRUCT = new Struct("rdma_ucm_reject", 264);
        Field ID = STRUCT.u32("id", 0);
        Field PRIVATE_DATA_LEN = STRUCT.u8("private_data_len", 4);
        Field PRIVATE_DATA = STRUCT.bytes("private_data", 8, 256);
    }

    interface Disconnect {
        Struct STRUCT = new Struct("rdma_ucm_disconnect", 4);
        Field ID = STRUCT.u32("id", 0);
    }

    interface InitAttributes {
        Struct STRUCT = new Struct("rdma_ucm_init_qp_attr", 16);
        Field RESPONSE = STRUCT.u64("response", 0);
        Field ID = STRUCT.u32("id", 8);
        Field QP_STATE = STRUCT.u32("qp_state", 12);
    }

    interface Attributes {
        Struct STRUCT = new Struct("ib_uverbs_qp_attr", 144);
        Field QP_ATTR_MASK = STRUCT.u32("qp_attr_mask", 0);
        Field AH_ATTR = STRUCT.bytes("ah_attr", 40, 32);
        Field PATH_MTU = STRUCT.u32("path_mtu", 12);
        Field QKEY = STRUCT.u32("qkey", 20);
        Field RQ_PSN = STRUCT.u32("rq_psn", 24);
        Field SQ_PSN = STRUCT.u32("sq_psn", 28);
        Field DEST_QP_NUM = STRUCT.u32("dest_qp_num", 32);
        Field PKEY_INDEX = STRUCT.u16("pkey_index", 124);
        Field MAX_RD_ATOMIC = STRUCT.u8("max_rd_atomic", 130);
        Field MAX_DEST_RD_ATOMIC = STRUCT.u8("max_dest_rd_atomic", 131);
        Field MIN_RNR_TIMER = STRUCT.u8("min_rnr_timer", 132);
        Field PORT_NUM = STRUCT.u8("port_num", 133);
        Field TIMEOUT = STRUCT.u8("timeout", 134);
        Field RETRY_CNT = STRUCT.u8("retry_cnt", 135);
        Field RNR_RETRY = STRUCT.u8("rnr_retry", 136);
    }

    interface GetEvent {
        Struct STRUCT = new Struct("rdma_ucm_get_event", 8);
        Field RESPONSE = STRUCT.u64("response", 0);
    }

    interface Event {
        Struct STRUCT = new Struct("rdma_ucm_event_resp", 336);
        Field UID = STRUCT.u64("uid", 0);
        Field ID = STRUCT.u32("id", 8);
        Field EVENT = STRUCT.u32("event", 12);
        Field STATUS = STRUCT.u32("status", 16);
        Field CONN = STRUCT.bytes("param.conn", 20, 272);
    }
}
