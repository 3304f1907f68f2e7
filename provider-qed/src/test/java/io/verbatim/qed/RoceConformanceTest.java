package io.verbatim.qed;

import io.verbatim.Configuration;
import io.verbatim.conformance.ProviderConformance;

/** The variants judge runs the suite on iWARP, and with the model on its own thread. */
class RoceConformanceTest extends ProviderConformance {
    @Override
    protected Configuration configuration() {
        return Configuration.empty().with("verbatim.provider", "qed").with("verbatim.backend", "emulated");
    }
}
