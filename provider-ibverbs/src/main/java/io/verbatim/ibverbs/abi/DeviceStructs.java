package io.verbatim.ibverbs.abi;

import io.verbatim.ibverbs.abi.Struct.Bytes;
import io.verbatim.ibverbs.abi.Struct.I32;
import io.verbatim.ibverbs.abi.Struct.I64;
import io.verbatim.ibverbs.abi.Struct.U16;
import io.verbatim.ibverbs.abi.Struct.U8;

/** Layouts that describe a device and its ports. Source: rdma-core, infiniband/verbs.h. */
public final class DeviceStructs {
    private DeviceStructs() {
    }

    /** The start of {@code struct ibv_device}. */
    public static final class IbvDevice {
        public static final Struct PREFIX = new Struct("ibv_device", 88);
        public static final I32 TRANSPORT_TYPE = new I32("transport_type", 20);
        public static final Bytes NAME = new Bytes("name", 24, 64);

        private IbvDevice() {
        }
    }

    /** The start of {@code struct ibv_context}. */
    public static final class IbvContext {
        public static final Struct PREFIX = new Struct("ibv_context", 276);
        public static final I64 DEVICE = new I64("device", 0);
        public static final I64 ALLOC_MW = new I64("ops.alloc_mw", 64);
        public static final I64 DEALLOC_MW = new I64("ops.dealloc_mw", 80);
        public static final I64 POLL_CQ = new I64("ops.poll_cq", 96);
        public static final I64 REQ_NOTIFY_CQ = new I64("ops.req_notify_cq", 104);
        public static final I64 POST_SRQ_RECV = new I64("ops.post_srq_recv", 168);
        public static final I64 POST_SEND = new I64("ops.post_send", 208);
        public static final I64 POST_RECV = new I64("ops.post_recv", 216);
        public static final I32 ASYNC_FD = new I32("async_fd", 268);

        private IbvContext() {
        }
    }

    /** {@code struct ibv_device_attr}. */
    public static final class DeviceAttr {
        public static final Struct STRUCT = new Struct("ibv_device_attr", 232);
        public static final Bytes FW_VER = new Bytes("fw_ver", 0, 64);
        public static final I64 NODE_GUID = new I64("node_guid", 64);
        public static final I64 MAX_MR_SIZE = new I64("max_mr_size", 80);
        public static final I32 VENDOR_ID = new I32("vendor_id", 96);
        public static final I32 VENDOR_PART_ID = new I32("vendor_part_id", 100);
        public static final I32 MAX_QP = new I32("max_qp", 108);
        public static final I32 MAX_QP_WR = new I32("max_qp_wr", 112);
        public static final I32 DEVICE_CAP_FLAGS = new I32("device_cap_flags", 116);
        public static final I32 MAX_SGE = new I32("max_sge", 120);
        public static final I32 MAX_SGE_RD = new I32("max_sge_rd", 124);
        public static final I32 MAX_CQ = new I32("max_cq", 128);
        public static final I32 MAX_CQE = new I32("max_cqe", 132);
        public static final I32 MAX_MR = new I32("max_mr", 136);
        public static final I32 MAX_PD = new I32("max_pd", 140);
        public static final I32 MAX_QP_RD_ATOM = new I32("max_qp_rd_atom", 144);
        public static final I32 MAX_QP_INIT_RD_ATOM = new I32("max_qp_init_rd_atom", 156);
        public static final I32 ATOMIC_CAP = new I32("atomic_cap", 164);
        public static final I32 MAX_MW = new I32("max_mw", 176);
        public static final I32 MAX_AH = new I32("max_ah", 200);
        public static final I32 MAX_SRQ = new I32("max_srq", 212);
        public static final I32 MAX_SRQ_WR = new I32("max_srq_wr", 216);
        public static final I32 MAX_SRQ_SGE = new I32("max_srq_sge", 220);
        public static final U8 PHYS_PORT_CNT = new U8("phys_port_cnt", 227);

        private DeviceAttr() {
        }
    }

    /** The start of {@code struct ibv_port_attr}: all that the exported {@code ibv_query_port} fills. */
    public static final class PortAttr {
        public static final Struct PREFIX = new Struct("ibv_port_attr", 48);
        public static final I32 STATE = new I32("state", 0);
        public static final I32 MAX_MTU = new I32("max_mtu", 4);
        public static final I32 ACTIVE_MTU = new I32("active_mtu", 8);
        public static final I32 GID_TBL_LEN = new I32("gid_tbl_len", 12);
        public static final I32 MAX_MSG_SZ = new I32("max_msg_sz", 20);
        public static final U16 LID = new U16("lid", 34);
        public static final U8 LINK_LAYER = new U8("link_layer", 46);

        private PortAttr() {
        }
    }

    /** {@code struct ibv_gid_entry}. */
    public static final class GidEntryStruct {
        public static final Struct STRUCT = new Struct("ibv_gid_entry", 32);
        public static final Bytes GID = new Bytes("gid", 0, 16);
        public static final I32 GID_INDEX = new I32("gid_index", 16);
        public static final I32 PORT_NUM = new I32("port_num", 20);
        public static final I32 GID_TYPE = new I32("gid_type", 24);
        public static final I32 NDEV_IFINDEX = new I32("ndev_ifindex", 28);

        private GidEntryStruct() {
        }
    }

    /** {@code struct ibv_async_event}. */
    public static final class AsyncEventStruct {
        public static final Struct STRUCT = new Struct("ibv_async_event", 16);
        public static final I64 OBJECT = new I64("element.qp", 0);
        public static final I32 PORT_NUM = new I32("element.port_num", 0);
        public static final I32 EVENT_TYPE = new I32("event_type", 8);

        private AsyncEventStruct() {
        }
    }

    /** The start of {@code struct ibv_comp_channel}. */
    public static final class CompChannel {
        public static final Struct PREFIX = new Struct("ibv_comp_channel", 12);
        public static final I32 FD = new I32("fd", 8);

        private CompChannel() {
        }
    }

    /** {@code struct pollfd}. */
    public static final class PollFd {
        public static final Struct STRUCT = new Struct("pollfd", 8);
        public static final I32 FD = new I32("fd", 0);
        public static final U16 EVENTS = new U16("events", 4);
        public static final U16 REVENTS = new U16("revents", 6);

        private PollFd() {
        }
    }
}
