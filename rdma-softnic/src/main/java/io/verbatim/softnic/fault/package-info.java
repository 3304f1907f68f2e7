/**
 * Fault injection. A hook on the data path reads {@link io.verbatim.softnic.fault.Injector#isOn} and does nothing more
 * while that is false. Internal.
 *
 * <p>The hooks may be called under any lock of the adapter or a link, and call back into a requester only from the
 * device's thread.
 */
package io.verbatim.softnic.fault;
