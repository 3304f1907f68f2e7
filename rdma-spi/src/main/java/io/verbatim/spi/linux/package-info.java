/**
 * What every provider on Linux's RDMA stack has to know and that needs no native access: errno values and their
 * remedies, the numbers behind the API's enums, socket addresses, and the connection manager's events.
 *
 * <p>
 * Stability: for providers only. It is as stable as {@link io.verbatim.spi}.
 */
package io.verbatim.spi.linux;
