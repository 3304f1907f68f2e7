/**
 * The boundary between a user-space driver and its kernel: commands, mapped pages, DMA memory and events.
 * {@link io.verbatim.uverbs.Uverbs} is implemented for Linux and by emulated kernels, and a driver cannot tell
 * which one it has.
 *
 * <p>Stability: for driver and emulator authors. It may gain methods that have defaults in any release.
 */
package io.verbatim.uverbs;
