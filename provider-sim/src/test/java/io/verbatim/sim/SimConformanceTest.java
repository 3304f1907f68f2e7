package io.verbatim.sim;

import io.verbatim.Configuration;
import io.verbatim.conformance.ProviderConformance;

class SimConformanceTest extends ProviderConformance {
    @Override
    protected Configuration configuration() {
        // Few enough that the suite can use them up.
        return Sim.CONFIGURATION.with("verbatim.sim.queue-pairs", "2048");
    }
}
