package io.verbatim.ibverbs.abi;

import static io.verbatim.ibverbs.abi.Constants.EFD_CLOEXEC;
import static io.verbatim.ibverbs.abi.Constants.EFD_NONBLOCK;
import static io.verbatim.ibverbs.abi.Constants.F_GETFL;
import static io.verbatim.ibverbs.abi.Constants.F_SETFL;
import static io.verbatim.ibverbs.abi.Constants.IBV_ATOMIC_GLOB;
import static io.verbatim.ibverbs.abi.Constants.IBV_ATOMIC_NONE;
import static io.verbatim.ibverbs.abi.Constants.IBV_DEVICE_MEM_WINDOW_TYPE_2A;
import static io.verbatim.ibverbs.abi.Constants.IBV_DEVICE_MEM_WINDOW_TYPE_2B;
import static io.verbatim.ibverbs.abi.Constants.IBV_LINK_LAYER_ETHERNET;
import static io.verbatim.ibverbs.abi.Constants.IBV_MW_TYPE_2;
import static io.verbatim.ibverbs.abi.Constants.IBV_SRQ_LIMIT;
import static io.verbatim.ibverbs.abi.Constants.IBV_TRANSPORT_IWARP;
import static io.verbatim.ibverbs.abi.Constants.IBV_WC_SUCCESS;
import static io.verbatim.ibverbs.abi.Constants.O_NONBLOCK;
import static io.verbatim.ibverbs.abi.Constants.POLLIN;
import static io.verbatim.ibverbs.abi.Constants.RDMA_PS_TCP;

/** The constants that only this provider needs, under their C names. */
public final class Constants {
    public static final int F_GETFL = 3;
    public static final int F_SETFL = 4;
    public static final int O_NONBLOCK = 0x800;
    public static final int EFD_NONBLOCK = 0x800;
    public static final int EFD_CLOEXEC = 0x8_0000;
    public static final int POLLIN = 1;

    public static final int IBV_TRANSPORT_IWARP = 1;
    public static final int IBV_LINK_LAYER_ETHERNET = 2;
    public static final int IBV_ATOMIC_NONE = 0;
    public static final int IBV_ATOMIC_GLOB = 2;
    public static final int IBV_DEVICE_MEM_WINDOW_TYPE_2A = 1 << 23;
    public static final int IBV_DEVICE_MEM_WINDOW_TYPE_2B = 1 << 24;
    public static final int IBV_MW_TYPE_2 = 2;
    public static final int IBV_SRQ_LIMIT = 1 << 1;
    public static final int IBV_WC_SUCCESS = 0;

    public static final int RDMA_PS_TCP = 0x0106;

    private Constants() {
    }
}
