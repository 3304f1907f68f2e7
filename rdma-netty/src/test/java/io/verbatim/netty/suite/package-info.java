/** Netty's own tests of stream transports, over {@code sim}. docs/netty.md lists those that are left out. */
package io.verbatim.netty.suite;
