/**
 * RDMA verbs for applications. Start at {@link io.verbatim.Rdma}. Stable.
 *
 * <p><b>Failures</b> are {@link io.verbatim.VerbsException}s. <b>Threads:</b> any thread may call any object, except
 * where a class says otherwise. <b>Waiting:</b> every wait has a deadline, and ends on interrupt and on close.
 * <b>Closing</b> is idempotent, and first closes whatever depends on the object: a device its domains and queues, a
 * domain its regions and queue pairs, a completion queue the queue pairs that report to it.
 */
package io.verbatim;
