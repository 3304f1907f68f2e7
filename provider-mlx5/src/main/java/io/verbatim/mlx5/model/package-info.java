/**
 * The emulated side: the kernel's mlx5 driver ({@code Kernel...}) and the adapter behind it. The adapter turns WQEs
 * into requests for the software adapter, and results into CQEs. It sees only command bytes, DMA memory and register
 * stores, and it reports each rule that a driver breaks.
 *
 * <p>It follows the Linux and rdma-core sources. It has not been compared with a real adapter.
 */
package io.verbatim.mlx5.model;
