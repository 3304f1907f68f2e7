/** What starts the examples. Each has a package of its own. */
@NullMarked
package com.example.verbs;

import org.jspecify.annotations.NullMarked;
