/** The device, and the kernel's qed and qedr in front of it. It sees only command bytes, ring memory and stores. */
package io.verbatim.qed.model;
