/**
 * The private part of the kernel's interface to mlx5: command structs, ioctl methods and mmap offsets, version 1. The
 * driver writes requests and reads replies; the emulated kernel does the reverse. Source: Linux 6.12,
 * include/uapi/rdma/{mlx5-abi,mlx5_user_ioctl_cmds,mlx5_user_ioctl_verbs}.h.
 */
package io.verbatim.mlx5.abi;
