/** Conformance cases for Acme's own rules. {@code META-INF/verbatim/conformance/acme.txt} names them. */
package com.example.acme.cases;
