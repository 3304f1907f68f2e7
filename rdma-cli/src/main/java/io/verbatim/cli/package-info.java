/** The subcommands of {@code verbatim}, written against the public API alone. */
package io.verbatim.cli;
