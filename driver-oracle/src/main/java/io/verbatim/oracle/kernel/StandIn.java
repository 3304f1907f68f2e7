package io.verbatim.oracle.kernel;

import io.verbatim.Configuration;
import io.verbatim.oracle.text.Words;
import io.verbatim.spi.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A device with a value for each of its knobs. */
public record StandIn(DeviceType type, Map<String, Long> knobs) {
    public int knob(String name) {
        return Objects.requireNonNull(knobs.get(name), name).intValue();
    }

    public boolean isEthernet() {
        return knob("ethernet") != 0;
    }

    /** The vendor's half of a kernel that has done nothing yet. */
    public Vendor newVendor() {
        return type.vendor().apply(this);
    }

    /** The configuration that makes the Java driver behave as the knobs make the stock one. */
    public Configuration configuration() {
        return with(Configuration.empty(), newVendor().options());
    }

    /** The configuration of the provider's device model that is nearest to this device. */
    public Configuration modelConfiguration() {
        return with(configuration().with("verbatim.backend", "emulated"), newVendor().modelOptions());
    }

    private Configuration with(Configuration base, Map<String, String> options) {
        Configuration configuration = base;
        for (Map.Entry<String, String> option : options.entrySet()) {
            configuration =
                    configuration.with("verbatim." + type.provider() + "." + option.getKey(), option.getValue());
        }
        return configuration;
    }

    public Settings settings(Configuration configuration) {
        return Settings.of(configuration, type.provider(), type.findProvider().options());
    }

    /** The command line that chooses this device. */
    public List<String> arguments() {
        List<String> words = new ArrayList<>(List.of(type.name()));
        knobs.forEach((name, value) -> words.add(name + "=" + Words.hex(value)));
        return words;
    }

    @Override
    public String toString() {
        return String.join(" ", arguments());
    }
}
