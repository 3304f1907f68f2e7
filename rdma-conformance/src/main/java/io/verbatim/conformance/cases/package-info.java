/**
 * The standard cases, a class for each topic of docs/verbs-rules.md. Not exported. Numbers in them are arbitrary offsets,
 * lengths and ids unless they have a name.
 */
package io.verbatim.conformance.cases;
