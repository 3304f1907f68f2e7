/**
 * An emulated HIP08 or HIP09 and its kernel driver. It sees only private command bytes, DMA memory and register stores,
 * and reports each hardware rule that a driver breaks.
 */
package io.verbatim.hns.model;
