/**
 * What the device models of this project's providers have in common: the checks of a command, and the parts of rings
 * that several vendors lay out alike.
 *
 * <p>Internal: it is exported only to those providers, and may change in any release.
 */
package io.verbatim.softnic.common;
