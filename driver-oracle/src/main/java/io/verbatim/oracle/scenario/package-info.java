/** Runs a scenario on a Java driver, through the SPI, in the place of the core. */
package io.verbatim.oracle.scenario;
