package io.verbatim.testing;

import io.verbatim.Configuration;
import io.verbatim.Device;
import io.verbatim.softnic.EmulatedDevice;
import java.util.List;
import java.util.Objects;

/** Configures an emulated adapter, and reads what it has to tell. */
public final class Devices {
    private Devices() {
    }

    /** Each option is {@code key=value}, or any number of those with spaces between. */
    public static Configuration emulated(String provider, String... options) {
        Configuration configuration = Configuration.empty().with("provider", provider).with("backend", "emulated");
        for (String option : String.join(" ", options).split(" ", -1)) {
            if (!option.isEmpty()) {
                String[] keyAndValue = option.split("=", 2);
                configuration = configuration.with(keyAndValue[0], keyAndValue[1]);
            }
        }
        return configuration;
    }

    public static List<String> faults(Device device) {
        return device.extension(EmulatedDevice.class).orElseThrow().faults();
    }

    public static long count(Device device, String counter) {
        return Objects.requireNonNull(device.counters().get(counter), counter);
    }

    public static long inUse(Device device, String pool) {
        return device.pools().stream().filter(each -> each.name().equals(pool)).findFirst().orElseThrow().inUse();
    }
}
