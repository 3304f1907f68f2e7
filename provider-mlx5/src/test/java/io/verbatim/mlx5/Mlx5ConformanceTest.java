package io.verbatim.mlx5;

import io.verbatim.Configuration;
import io.verbatim.conformance.ProviderConformance;

/** The default variant, or the one that {@code -Dmlx5.variant="uars=static cqe-size=128"} names. */
class Mlx5ConformanceTest extends ProviderConformance {
    @Override
    protected Configuration configuration() {
        return Emulated.configuration(System.getProperty("mlx5.variant", ""));
    }
}
