/**
 * The link between the devices of one JVM, whatever their providers. The posting thread runs the peer's responder, so
 * data is copied once and nothing is queued. Internal.
 */
package io.verbatim.softnic.link.local;
