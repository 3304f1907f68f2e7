/** What every driver must do alike on its short paths, which the conformance cases reach only in part. */
package io.verbatim.system.drivers;
