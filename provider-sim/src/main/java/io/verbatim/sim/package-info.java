/** Puts the SPI on the software adapter, with rings in the Java heap where a vendor has a driver and a model. */
package io.verbatim.sim;
