/**
 * Checks that need a real kernel, run by {@code tools/kernel-tests}. All but {@link BoundaryChecks} and
 * {@link IwarpConnectionCheck} use only the public API, and so run on any provider.
 */
package io.verbatim.kerneltests;
