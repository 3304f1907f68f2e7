/**
 * The bytes of WQEs, CQEs, doorbell records and registers, shared by the driver and the device model. All are
 * big-endian. Sources: rdma-core v65, providers/mlx4/mlx4dv.h, and Linux 6.12, include/linux/mlx4/qp.h.
 */
package io.verbatim.mlx4.layout;
