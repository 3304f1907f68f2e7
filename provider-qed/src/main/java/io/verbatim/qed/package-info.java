/** Joins the qed driver and its device model into a provider. */
package io.verbatim.qed;
