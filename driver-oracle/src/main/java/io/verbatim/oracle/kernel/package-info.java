/** The vendor-neutral half of the stand-in kernel, which answers as the vendor oracle's does. Internal to the project. */
package io.verbatim.oracle.kernel;
