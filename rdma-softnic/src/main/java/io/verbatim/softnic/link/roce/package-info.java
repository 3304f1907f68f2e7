/**
 * RoCEv2 on one UDP socket: InfiniBand's transport and its connection manager. Internal.
 *
 * <p>Whoever posts sends; one thread a device receives; the adapter's thread runs the timers. Locks are taken in this
 * order: the connection manager, a requester, a responder, an outbox.
 */
package io.verbatim.softnic.link.roce;
