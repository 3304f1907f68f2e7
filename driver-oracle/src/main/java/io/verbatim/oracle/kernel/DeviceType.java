package io.verbatim.oracle.kernel;

import io.verbatim.oracle.text.ScenarioException;
import io.verbatim.oracle.text.Words;
import io.verbatim.spi.Provider;
import io.verbatim.uverbs.driver.UverbsProvider;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.function.Function;
import java.util.stream.Stream;

/** A device that the stand-in kernel can pretend to drive, as in the oracle's {@code devices.c}. */
public record DeviceType(String name, String provider, int pciVendor, int pciDevice, int abiVersion, boolean iwarp,
        List<Knob> knobs, Function<StandIn, Vendor> vendor) {

    /** This device with the given {@code KNOB=VALUE} words applied. */
    public StandIn with(List<String> settings) {
        Words words = new Words(settings);
        Map<String, Long> values = new LinkedHashMap<>();
        for (Knob knob : knobs) {
            String inherited = knob.variable() == null ? null : System.getenv(knob.variable());
            values.put(knob.name(),
                    words.number(knob.name(), inherited == null ? knob.values().getFirst() : Words.number(inherited)));
        }
        if (!words.isEmpty()) {
            throw new ScenarioException("unexpected '" + words.first() + "'; " + name + " has " + values.keySet());
        }
        return new StandIn(this, values);
    }

    public boolean hasDriver() {
        return providers().findAny().isPresent();
    }

    public UverbsProvider findProvider() {
        return providers().findFirst().orElseThrow(() -> new ScenarioException(
                name + " needs provider-" + provider + " among the dependencies of driver-oracle"));
    }

    private Stream<UverbsProvider> providers() {
        return ServiceLoader.load(Provider.class).stream().map(ServiceLoader.Provider::get)
                .filter(found -> found.name().equals(provider)).map(UverbsProvider.class::cast);
    }

    @Override
    public String toString() {
        return name;
    }
}
