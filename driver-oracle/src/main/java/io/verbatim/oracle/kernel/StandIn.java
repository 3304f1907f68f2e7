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
        Configuration configuration = Configuration.empty();
        for (Map.Entry<String, String> option : newVendor().options().entrySet()) {
            configuration =
                    configuration.with("verbatim." + type.provider() + "." + option.getKey(), option.getValue());
        }
        return configuration;
    }

    public Settings settings() {
        return Settings.of(configuration(), type.provider(), type.findProvider().options());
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
