/**
 * The bytes that driver and device exchange: WQEs, CQEs and doorbells. All are little-endian unless noted. Sources:
 * {@code qelr_hsi_rdma.h} and {@code common_hsi.h} of rdma-core 65.
 */
package io.verbatim.qed.layout;
