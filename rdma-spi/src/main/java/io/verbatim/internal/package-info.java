/**
 * What the core shares with this project's own providers: Linux's connection manager and socket addresses, timer codes,
 * the arithmetic of masked atomics, and access to memory that may have been taken away. Any release may change it.
 */
package io.verbatim.internal;
