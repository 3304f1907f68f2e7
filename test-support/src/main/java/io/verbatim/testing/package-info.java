/** What the tests of the vendor providers share. Not published. */
@NullMarked
package io.verbatim.testing;

import org.jspecify.annotations.NullMarked;
