/** Injects the configured device with Guice, which the application supplies. Stable. */
package io.verbatim.guice;
