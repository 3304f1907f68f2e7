/** The commands behind {@code tools/driver-trace} and {@code tools/driver-judge}. Internal to the project. */
package io.verbatim.oracle;
