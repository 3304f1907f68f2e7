/** A key-value store whose lookups never reach the server's processor. */
@NullMarked
package com.example.verbs.store;

import org.jspecify.annotations.NullMarked;
