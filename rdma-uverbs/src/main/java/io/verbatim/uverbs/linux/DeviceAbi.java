package io.verbatim.uverbs.linux;

import io.verbatim.uverbs.Field;

/** Command framing, devices, ports and events. Source: {@code rdma/ib_user_verbs.h} and its ioctl headers. */
final class DeviceAbi {
    static final int IB_USER_VERBS_ABI_VERSION = 6;
    static final long IB_USER_VERBS_CMD_FLAG_EXTENDED = 0x80000000L;
    static final int IB_USER_VERBS_CMD_GET_CONTEXT = 0;
    static final int IB_USER_VERBS_CMD_QUERY_DEVICE = 1;
    static final int IB_USER_VERBS_CMD_QUERY_PORT = 2;
    static final int IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL = 17;
    static final long RDMA_VERBS_IOCTL = 0xc0181b01L;
    static final int UVERBS_ATTR_F_MANDATORY = 1;
    static final int UVERBS_OBJECT_DEVICE = 0;
    static final int UVERBS_METHOD_QUERY_GID_TABLE = 5;
    static final int UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE = 0;
    static final int UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES = 2;
    static final int UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES = 3;

    private DeviceAbi() {
    }

    interface Header {
        Struct STRUCT = new Struct("ib_uverbs_cmd_hdr", 8);
        Field COMMAND = STRUCT.u32("command", 0);
        Field IN_WORDS = STRUCT.u16("in_words", 4);
        Field OUT_WORDS = STRUCT.u16("out_words", 6);
    }

    interface ExtendedHeader {
        Struct STRUCT = new Struct("ib_uverbs_ex_cmd_hdr", 16);
        Field RESPONSE = STRUCT.u64("response", 0);
        Field PROVIDER_IN_WORDS = STRUCT.u16("provider_in_words", 8);
        Field PROVIDER_OUT_WORDS = STRUCT.u16("provider_out_words", 10);
    }

    interface IoctlHeader {
        Struct STRUCT = new Struct("ib_uverbs_ioctl_hdr", 24);
        Field LENGTH = STRUCT.u16("length", 0);
        Field OBJECT_ID = STRUCT.u16("object_id", 2);
        Field METHOD_ID = STRUCT.u16("method_id", 4);
        Field NUM_ATTRS = STRUCT.u16("num_attrs", 6);
        Field DRIVER_ID = STRUCT.u32("driver_id", 16);
    }

    interface IoctlAttribute {
        Struct STRUCT = new Struct("ib_uverbs_attr", 16);
        Field ATTR_ID = STRUCT.u16("attr_id", 0);
        Field LEN = STRUCT.u16("len", 2);
        Field FLAGS = STRUCT.u16("flags", 4);
        Field DATA = STRUCT.u64("data", 8);
    }

    interface GetContext {
        Struct STRUCT = new Struct("ib_uverbs_get_context", 8);
    }

    interface GetContextReply {
        Struct STRUCT = new Struct("ib_uverbs_get_context_resp", 8);
        Field ASYNC_FD = STRUCT.u32("async_fd", 0);
    }

    interface QueryDeviceReply {
        Struct STRUCT = new Struct("ib_uverbs_query_device_resp", 176);
        Field MAX_MR_SIZE = STRUCT.u64("max_mr_size", 24);
        Field HW_VER = STRUCT.u32("hw_ver", 48);
        Field MAX_QP = STRUCT.u32("max_qp", 52);
        Field MAX_QP_WR = STRUCT.u32("max_qp_wr", 56);
        Field DEVICE_CAP_FLAGS = STRUCT.u32("device_cap_flags", 60);
        Field MAX_SGE = STRUCT.u32("max_sge", 64);
        Field MAX_SGE_RD = STRUCT.u32("max_sge_rd", 68);
        Field MAX_CQ = STRUCT.u32("max_cq", 72);
        Field MAX_CQE = STRUCT.u32("max_cqe", 76);
        Field MAX_MR = STRUCT.u32("max_mr", 80);
        Field MAX_PD = STRUCT.u32("max_pd", 84);
        Field MAX_QP_RD_ATOM = STRUCT.u32("max_qp_rd_atom", 88);
        Field MAX_QP_INIT_RD_ATOM = STRUCT.u32("max_qp_init_rd_atom", 100);
        Field ATOMIC_CAP = STRUCT.u32("atomic_cap", 108);
        Field MAX_MW = STRUCT.u32("max_mw", 120);
        Field MAX_AH = STRUCT.u32("max_ah", 144);
        Field MAX_SRQ = STRUCT.u32("max_srq", 156);
        Field MAX_SRQ_WR = STRUCT.u32("max_srq_wr", 160);
        Field MAX_SRQ_SGE = STRUCT.u32("max_srq_sge", 164);
    }

    interface ExtendedQueryDevice {
        Struct STRUCT = new Struct("ib_uverbs_ex_query_device", 8);
    }

    interface ExtendedQueryDeviceReply {
        Struct STRUCT = new Struct("ib_uverbs_ex_query_device_resp", 304);
        Field BASE = STRUCT.bytes("base", 0, 176);
    }

    interface QueryPort {
        Struct STRUCT = new Struct("ib_uverbs_query_port", 16);
        Field PORT_NUM = STRUCT.u8("port_num", 8);
    }

    interface QueryPortReply {
        Struct STRUCT = new Struct("ib_uverbs_query_port_resp", 40);
        Field MAX_MSG_SZ = STRUCT.u32("max_msg_sz", 4);
        Field LID = STRUCT.u16("lid", 22);
        Field STATE = STRUCT.u8("state", 26);
        Field MAX_MTU = STRUCT.u8("max_mtu", 27);
        Field ACTIVE_MTU = STRUCT.u8("active_mtu", 28);
    }

    interface GidRecord {
        Struct STRUCT = new Struct("ib_uverbs_gid_entry", 32);
        Field GID = STRUCT.bytes("gid", 0, 16);
        Field GID_INDEX = STRUCT.u32("gid_index", 16);
        Field PORT_NUM = STRUCT.u32("port_num", 20);
        Field GID_TYPE = STRUCT.u32("gid_type", 24);
    }

    interface CreateChannel {
        Struct STRUCT = new Struct("ib_uverbs_create_comp_channel", 8);
    }

    interface CreateChannelReply {
        Struct STRUCT = new Struct("ib_uverbs_create_comp_channel_resp", 4);
        Field FD = STRUCT.u32("fd", 0);
    }

    interface AsyncEventRecord {
        Struct STRUCT = new Struct("ib_uverbs_async_event_desc", 16);
        Field ELEMENT = STRUCT.u64("element", 0);
        Field EVENT_TYPE = STRUCT.u32("event_type", 8);
    }

    interface CompletionEventRecord {
        Struct STRUCT = new Struct("ib_uverbs_comp_event_desc", 8);
        Field CQ_HANDLE = STRUCT.u64("cq_handle", 0);
    }

    interface PollRecord {
        Struct STRUCT = new Struct("pollfd", 8);
        Field FD = STRUCT.u32("fd", 0);
        Field EVENTS = STRUCT.u16("events", 4);
        Field REVENTS = STRUCT.u16("revents", 6);
    }
}
