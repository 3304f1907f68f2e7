/** A reader-writer lock and packed counters, each in one remote word. */
@NullMarked
package com.example.verbs.atomics;

import org.jspecify.annotations.NullMarked;
