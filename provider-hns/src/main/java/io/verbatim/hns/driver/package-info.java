/**
 * The user-space driver. It talks only through the kernel's interface, and does not know whether an adapter or a model
 * is behind it.
 */
package io.verbatim.hns.driver;
