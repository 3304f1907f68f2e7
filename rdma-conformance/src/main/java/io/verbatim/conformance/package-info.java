/**
 * Runs the conformance suite, and holds what a case is written with. Stable: later releases add rules and cases, so a
 * provider that passes today may be asked for more.
 *
 * <p>A provider's tests extend {@link io.verbatim.conformance.ProviderConformance}; programs call
 * {@link io.verbatim.conformance.Conformance}. Both read the provider's own rules, cases and deviations from the
 * resource {@code META-INF/verbatim/conformance/PROVIDER.txt}.
 */
package io.verbatim.conformance;
