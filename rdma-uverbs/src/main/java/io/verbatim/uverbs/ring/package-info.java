/**
 * The driver's side of the kinds of ring that several of this project's adapters have.
 *
 * <p>Internal: it is exported only to this project's providers, and may change in any release.
 */
package io.verbatim.uverbs.ring;
