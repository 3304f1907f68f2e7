/**
 * Shows devices to JMX and to the flight recorder. A runtime may lack either module, so the rest of the library enters
 * only through {@link io.verbatim.observe.Jmx} and {@link io.verbatim.observe.Jfr}, which link without them. Internal.
 */
package io.verbatim.observe;
