/** The words of a scenario and the lines of a trace. Internal to the project's own tools. */
package io.verbatim.oracle.text;
