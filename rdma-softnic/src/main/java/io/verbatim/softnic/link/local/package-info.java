/**
 * The link between the software devices of one user on one host, whatever their providers. Internal.
 *
 * <p>Within a JVM the posting thread runs the peer's responder, so data is copied once and nothing is queued. Between
 * processes, requests and answers cross rings in shared memory, and a Unix-domain socket carries connection management,
 * wakes a sleeping peer and tells of its death. Peers also map the regions that domains allocate, and then copy once.
 * docs/links/local.md has the formats.
 *
 * <p>Locks are taken in this order: the connections' lock or the turn of {@code Progress}; a requester or responder; a
 * route or a completion queue; a shared receive queue; a porter, its gates or a region's file; a socket.
 */
package io.verbatim.softnic.link.local;
