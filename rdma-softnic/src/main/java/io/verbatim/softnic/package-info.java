/** The way into the software adapter for a vendor's provider, and for tests of its model. Stable. */
package io.verbatim.softnic;
