package io.verbatim.softnic.link.roce;

import io.verbatim.Configuration;
import io.verbatim.conformance.Conformance;
import io.verbatim.conformance.ProviderConformance;
import org.junit.jupiter.api.AfterAll;

/** The suite, with its two ends on devices of their own. */
class RoceConformanceTest extends ProviderConformance {
    private static final Loopback LOOPBACK = new Loopback();

    @AfterAll
    static void releasePort() {
        LOOPBACK.close();
    }

    @Override
    protected Configuration configuration() {
        return at(2);
    }

    @Override
    protected Conformance customize(Conformance conformance) {
        return conformance.withPeer(at(3));
    }

    private static Configuration at(int host) {
        // Few enough that the suite can use them up.
        return Loopback.sim(LOOPBACK.at(host)).with("queue-pairs", "2048");
    }
}
