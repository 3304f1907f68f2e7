/**
 * The engine of {@code verbatim perf}. A client and a server have two connections: one carries the measured traffic and
 * nothing else, and on the other the client leads the server through {@link io.verbatim.cli.perf.Round rounds}.
 */
package io.verbatim.cli.perf;
