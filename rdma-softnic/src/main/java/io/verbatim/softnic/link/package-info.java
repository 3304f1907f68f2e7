/** Opens adapters on the link that the configuration names. Each link has a package below this one. Internal. */
package io.verbatim.softnic.link;
