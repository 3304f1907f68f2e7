/**
 * What all user-space drivers share, so that a vendor writes only its encodings, doorbells and allocation rules. Start
 * at {@link io.verbatim.uverbs.driver.UverbsProvider}.
 *
 * <p>Stability: for driver authors. Its classes may gain methods in any release.
 */
package io.verbatim.uverbs.driver;
