/** A connection, a message and its answer. */
@NullMarked
package com.example.verbs.hello;

import org.jspecify.annotations.NullMarked;
