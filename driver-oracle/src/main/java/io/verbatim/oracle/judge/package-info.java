/** Compares the traces of a Java driver with those of the stock one. */
package io.verbatim.oracle.judge;
