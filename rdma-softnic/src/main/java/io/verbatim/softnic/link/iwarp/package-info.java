/**
 * The {@code iwarp} link: MPA, DDP and RDMAP on one TCP connection for each queue pair. Internal. The layouts are those
 * of Linux 6.12's {@code siw/iwarp.h} and, for atomics, of Wireshark's dissector.
 *
 * <p>A connection's or request's monitor is taken before the requester's lock, which guards the whole data path of its
 * queue pair, in both directions. No socket ever blocks.
 */
package io.verbatim.softnic.link.iwarp;
