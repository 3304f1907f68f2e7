/** Reads configuration sources and parses their values. Not exported. */
package io.verbatim.config;
