/** A service that hands thousands of mapped files to hundreds of connections, on a few threads. */
@NullMarked
package com.example.verbs.shuffle;

import org.jspecify.annotations.NullMarked;
