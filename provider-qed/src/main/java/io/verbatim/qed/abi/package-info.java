/** What the driver and the kernel's qedr agree on: the structs of {@code qedr-abi.h}, and the personalities. */
package io.verbatim.qed.abi;
