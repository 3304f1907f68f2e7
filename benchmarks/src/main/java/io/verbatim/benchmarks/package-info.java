/** The benchmarks, and the command behind {@code benchmarks/compare}. Internal to the project. */
package io.verbatim.benchmarks;
