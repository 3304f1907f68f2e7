/**
 * The driver for rxe, Linux's soft RoCE. The kernel plays the adapter: it owns the rings, the driver maps them, and the
 * doorbell is a system call. All layouts are in host byte order, and come from {@code rdma/rdma_user_rxe.h}.
 */
package io.verbatim.rxe;
