/**
 * The software adapter: states, ordering, protection, retries, flushing and atomics. Rings belong to the models in
 * front of it, and carrying messages to the {@link io.verbatim.softnic.adapter.Link} behind it. Internal.
 *
 * <p>Locks are taken in this order: a {@link io.verbatim.softnic.adapter.Requester}; a
 * {@link io.verbatim.softnic.adapter.Responder}, of any queue pair; a completion queue; a shared receive queue; the
 * tables, pools and timers. Registered memory is touched only under a requester's or responder's lock of its domain.
 */
package io.verbatim.softnic.adapter;
