/** The user-space driver. It talks only through {@code Uverbs}, and knows nothing of the device model. */
package io.verbatim.qed.driver;
