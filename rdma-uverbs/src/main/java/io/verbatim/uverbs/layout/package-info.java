/**
 * Byte layouts that several of this project's adapters have, for their drivers and device models.
 *
 * <p>Internal: it is exported only to this project's modules, and may change in any release.
 */
package io.verbatim.uverbs.layout;
