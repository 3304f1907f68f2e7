/**
 * The bytes of WQEs, CQEs and doorbells, all little-endian, for both the driver and the model. Source: rdma-core 65,
 * {@code providers/hns/hns_roce_u_hw_v2.h}.
 */
package io.verbatim.hns.layout;
