/**
 * What a provider implements. Start at {@link io.verbatim.spi.Provider}.
 *
 * <p>Stable. Later releases add only methods with defaults to the interfaces here, and may add any method to a class.
 * They may add constants to the API's enums, but a driver meets no operation, queue pair type or feature that it did
 * not advertise, and a new limit of 0 means that the device lacks something new.
 *
 * <p>The core in {@code io.verbatim} checks arguments, states and capabilities, holds the queue locks, counts free
 * slots, keeps request ids, orders closing and does all waiting. A driver therefore gets only valid calls:
 * <ul>
 * <li>Control calls (everything but post, poll and arm) on one device never overlap.</li>
 * <li>Posts to one work queue never overlap, nor do polls and arms of one completion queue. Queues made with the
 * single-threaded option have no locks; if an application misuses one, the driver may fail but must not crash.</li>
 * <li>Each object is closed once, after everything that depends on it, and is not called afterwards.</li>
 * </ul>
 *
 * <p>Failures are {@link io.verbatim.VerbsException}s. A {@code close} that throws with the reason {@code BUSY} leaves
 * the object open. The callbacks (types named {@code ...Events} and {@code ...Owner}) never block, never run
 * application code and never call the driver, so any thread may call them under any lock.
 */
package io.verbatim.spi;
