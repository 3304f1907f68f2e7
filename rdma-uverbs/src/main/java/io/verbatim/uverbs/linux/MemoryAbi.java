package io.verbatim.uverbs.linux;

import io.verbatim.uverbs.Field;

/** Domains, regions, windows and address handles. Source: {@code rdma/ib_user_verbs.h}. */
final class MemoryAbi {
    static final int IB_USER_VERBS_CMD_ALLOC_PD = 3;
    static final int IB_USER_VERBS_CMD_DEALLOC_PD = 4;
    static final int IB_USER_VERBS_CMD_CREATE_AH = 5;
    static final int IB_USER_VERBS_CMD_DESTROY_AH = 8;
    static final int IB_USER_VERBS_CMD_REG_MR = 9;
    static final int IB_USER_VERBS_CMD_DEREG_MR = 13;
    static final int IB_USER_VERBS_CMD_ALLOC_MW = 14;
    static final int IB_USER_VERBS_CMD_DEALLOC_MW = 16;

    private MemoryAbi() {
    }

    interface AllocateDomain {
        Struct STRUCT = new Struct("ib_uverbs_alloc_pd", 8);
    }

    interface AllocateDomainReply {
        Struct STRUCT = new Struct("ib_uverbs_alloc_pd_resp", 4);
        Field PD_HANDLE = STRUCT.u32("pd_handle", 0);
    }

    interface FreeDomain {
        Struct STRUCT = new Struct("ib_uverbs_dealloc_pd", 4);
        Field PD_HANDLE = STRUCT.u32("pd_handle", 0);
    }

    interface Register {
        Struct STRUCT = new Struct("ib_uverbs_reg_mr", 40);
        Field START = STRUCT.u64("start", 8);
        Field LENGTH = STRUCT.u64("length", 16);
        Field HCA_VA = STRUCT.u64("hca_va", 24);
        Field PD_HANDLE = STRUCT.u32("pd_handle", 32);
        Field ACCESS_FLAGS = STRUCT.u32("access_flags", 36);
    }

    interface RegisterReply {
        Struct STRUCT = new Struct("ib_uverbs_reg_mr_resp", 12);
        Field MR_HANDLE = STRUCT.u32("mr_handle", 0);
        Field LKEY = STRUCT.u32("lkey", 4);
        Field RKEY = STRUCT.u32("rkey", 8);
    }

    interface Deregister {
        Struct STRUCT = new Struct("ib_uverbs_dereg_mr", 4);
        Field MR_HANDLE = STRUCT.u32("mr_handle", 0);
    }

    interface AllocateWindow {
        Struct STRUCT = new Struct("ib_uverbs_alloc_mw", 16);
        Field PD_HANDLE = STRUCT.u32("pd_handle", 8);
        Field MW_TYPE = STRUCT.u8("mw_type", 12);
    }

    interface AllocateWindowReply {
        Struct STRUCT = new Struct("ib_uverbs_alloc_mw_resp", 8);
        Field MW_HANDLE = STRUCT.u32("mw_handle", 0);
        Field RKEY = STRUCT.u32("rkey", 4);
    }

    interface FreeWindow {
        Struct STRUCT = new Struct("ib_uverbs_dealloc_mw", 4);
        Field MW_HANDLE = STRUCT.u32("mw_handle", 0);
    }

    interface AddressAttributes {
        Struct STRUCT = new Struct("ib_uverbs_ah_attr", 32);
        Field DGID = STRUCT.bytes("grh.dgid", 0, 16);
        Field FLOW_LABEL = STRUCT.u32("grh.flow_label", 16);
        Field SGID_INDEX = STRUCT.u8("grh.sgid_index", 20);
        Field HOP_LIMIT = STRUCT.u8("grh.hop_limit", 21);
        Field TRAFFIC_CLASS = STRUCT.u8("grh.traffic_class", 22);
        Field DLID = STRUCT.u16("dlid", 24);
        Field SL = STRUCT.u8("sl", 26);
        Field SRC_PATH_BITS = STRUCT.u8("src_path_bits", 27);
        Field STATIC_RATE = STRUCT.u8("static_rate", 28);
        Field IS_GLOBAL = STRUCT.u8("is_global", 29);
        Field PORT_NUM = STRUCT.u8("port_num", 30);
    }

    interface CreateAddress {
        Struct STRUCT = new Struct("ib_uverbs_create_ah", 56);
        Field PD_HANDLE = STRUCT.u32("pd_handle", 16);
        Field ATTR = STRUCT.bytes("attr", 24, 32);
    }

    interface CreateAddressReply {
        Struct STRUCT = new Struct("ib_uverbs_create_ah_resp", 4);
        Field AH_HANDLE = STRUCT.u32("ah_handle", 0);
    }

    interface DestroyAddress {
        Struct STRUCT = new Struct("ib_uverbs_destroy_ah", 4);
        Field AH_HANDLE = STRUCT.u32("ah_handle", 0);
    }
}
