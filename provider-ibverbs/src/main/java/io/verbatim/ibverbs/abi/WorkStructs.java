package io.verbatim.ibverbs.abi;

import io.verbatim.ibverbs.abi.Struct.I32;
import io.verbatim.ibverbs.abi.Struct.I64;
import io.verbatim.ibverbs.abi.Struct.U16;
import io.verbatim.ibverbs.abi.Struct.U8;

/** Layouts of the data path. Source: rdma-core, infiniband/verbs.h. */
public final class WorkStructs {
    private WorkStructs() {
    }

    /** {@code struct ibv_sge}. */
    public static final class Sge {
        public static final Struct STRUCT = new Struct("ibv_sge", 16);
        public static final I64 ADDR = new I64("addr", 0);
        public static final I32 LENGTH = new I32("length", 8);
        public static final I32 LKEY = new I32("lkey", 12);

        private Sge() {
        }
    }

    /** {@code struct ibv_send_wr}. */
    public static final class SendWr {
        public static final Struct STRUCT = new Struct("ibv_send_wr", 128);
        public static final I64 WR_ID = new I64("wr_id", 0);
        public static final I64 NEXT = new I64("next", 8);
        public static final I64 SG_LIST = new I64("sg_list", 16);
        public static final I32 NUM_SGE = new I32("num_sge", 24);
        public static final I32 OPCODE = new I32("opcode", 28);
        public static final I32 SEND_FLAGS = new I32("send_flags", 32);
        public static final I32 IMM_DATA = new I32("imm_data", 36);
        public static final I32 INVALIDATE_RKEY = new I32("invalidate_rkey", 36);
        public static final I64 RDMA_REMOTE_ADDR = new I64("wr.rdma.remote_addr", 40);
        public static final I32 RDMA_RKEY = new I32("wr.rdma.rkey", 48);
        public static final I64 ATOMIC_REMOTE_ADDR = new I64("wr.atomic.remote_addr", 40);
        public static final I64 ATOMIC_COMPARE_ADD = new I64("wr.atomic.compare_add", 48);
        public static final I64 ATOMIC_SWAP = new I64("wr.atomic.swap", 56);
        public static final I32 ATOMIC_RKEY = new I32("wr.atomic.rkey", 64);
        public static final I64 UD_AH = new I64("wr.ud.ah", 40);
        public static final I32 UD_REMOTE_QPN = new I32("wr.ud.remote_qpn", 48);
        public static final I32 UD_REMOTE_QKEY = new I32("wr.ud.remote_qkey", 52);
        public static final I64 BIND_MW = new I64("bind_mw.mw", 80);
        public static final I32 BIND_RKEY = new I32("bind_mw.rkey", 88);
        public static final I64 BIND_MR = new I64("bind_mw.bind_info.mr", 96);
        public static final I64 BIND_ADDR = new I64("bind_mw.bind_info.addr", 104);
        public static final I64 BIND_LENGTH = new I64("bind_mw.bind_info.length", 112);
        public static final I32 BIND_ACCESS = new I32("bind_mw.bind_info.mw_access_flags", 120);

        private SendWr() {
        }
    }

    /** {@code struct ibv_recv_wr}. */
    public static final class RecvWr {
        public static final Struct STRUCT = new Struct("ibv_recv_wr", 32);
        public static final I64 WR_ID = new I64("wr_id", 0);
        public static final I64 NEXT = new I64("next", 8);
        public static final I64 SG_LIST = new I64("sg_list", 16);
        public static final I32 NUM_SGE = new I32("num_sge", 24);

        private RecvWr() {
        }
    }

    /** {@code struct ibv_wc}. */
    public static final class Wc {
        public static final Struct STRUCT = new Struct("ibv_wc", 48);
        public static final I64 WR_ID = new I64("wr_id", 0);
        public static final I32 STATUS = new I32("status", 8);
        public static final I32 OPCODE = new I32("opcode", 12);
        public static final I32 VENDOR_ERR = new I32("vendor_err", 16);
        public static final I32 BYTE_LEN = new I32("byte_len", 20);
        public static final I32 IMM_DATA = new I32("imm_data", 24);
        public static final I32 INVALIDATED_RKEY = new I32("invalidated_rkey", 24);
        public static final I32 QP_NUM = new I32("qp_num", 28);
        public static final I32 SRC_QP = new I32("src_qp", 32);
        public static final I32 WC_FLAGS = new I32("wc_flags", 36);
        public static final U16 SLID = new U16("slid", 42);
        public static final U8 SL = new U8("sl", 44);

        private Wc() {
        }
    }
}
