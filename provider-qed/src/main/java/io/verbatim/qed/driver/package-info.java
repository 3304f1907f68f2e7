/** The user-space driver. It talks only through the kernel's ABI, and knows nothing of the device model. */
package io.verbatim.qed.driver;
