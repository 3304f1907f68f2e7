/**
 * An emulated ConnectX-3 and its kernel driver. It sees only private command bytes, DMA memory and register stores, and
 * reports each hardware rule that a driver breaks.
 */
package io.verbatim.mlx4.model;
