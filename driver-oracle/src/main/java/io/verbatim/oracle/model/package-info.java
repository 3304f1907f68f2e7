/** Checks a device model from outside: the vendor's stock driver runs on it, and must move the right bytes. */
package io.verbatim.oracle.model;
