package io.verbatim.sim;

import io.verbatim.Configuration;
import io.verbatim.conformance.ProviderConformance;

class SimConformanceTest extends ProviderConformance {
    @Override
    protected Configuration configuration() {
        return Sim.CONFIGURATION;
    }
}
