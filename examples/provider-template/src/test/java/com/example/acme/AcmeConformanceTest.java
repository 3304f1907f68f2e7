package com.example.acme;

import io.verbatim.Configuration;
import io.verbatim.conformance.ProviderConformance;

class AcmeConformanceTest extends ProviderConformance {
    @Override
    protected Configuration configuration() {
        return Configuration.empty().with("provider", "acme").with("backend", "emulated");
    }
}
