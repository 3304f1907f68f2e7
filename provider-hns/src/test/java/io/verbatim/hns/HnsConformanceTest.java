package io.verbatim.hns;

import io.verbatim.Configuration;
import io.verbatim.conformance.ProviderConformance;

/** HIP09; the variants judge runs the other revisions. */
class HnsConformanceTest extends ProviderConformance {
    @Override
    protected Configuration configuration() {
        return Emulated.configuration("");
    }
}
