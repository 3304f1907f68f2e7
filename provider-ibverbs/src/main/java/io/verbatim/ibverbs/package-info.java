/**
 * The drivers of provider {@code ibverbs}: each object of the SPI over its counterpart in libibverbs or librdmacm.
 *
 * <p>
 * C trusts its pointers, so these drivers do not rely on the core's promises about threads and closing. Locks are taken
 * in this order: connection manager, send queue, receive queue, completion queue.
 */
package io.verbatim.ibverbs;
