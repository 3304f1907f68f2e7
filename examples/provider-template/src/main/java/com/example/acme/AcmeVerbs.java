package com.example.acme;

import io.verbatim.spi.VendorVerb;

/** Acme's own verbs, from {@code queuePair.extension(AcmeVerbs.class)}. */
public interface AcmeVerbs {
    /** A request that sends nothing, and completes after all that were posted before it. */
    VendorVerb marker();
}
