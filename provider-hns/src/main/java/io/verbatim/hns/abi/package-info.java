/**
 * The private parts of commands, as in Linux's {@code rdma/hns-abi.h}, and the rules by which driver and kernel each
 * work out the same ring sizes.
 */
package io.verbatim.hns.abi;
