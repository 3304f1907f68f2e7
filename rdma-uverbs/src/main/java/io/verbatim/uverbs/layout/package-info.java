/**
 * Byte layouts that more than one adapter has, for drivers and their device models.
 *
 * <p>Stability: for driver authors. It may gain classes and methods in any release.
 */
package io.verbatim.uverbs.layout;
