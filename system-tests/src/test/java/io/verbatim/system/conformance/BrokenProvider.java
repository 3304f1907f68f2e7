package io.verbatim.system.conformance;

import io.verbatim.Capabilities;
import io.verbatim.Configuration;
import io.verbatim.DeviceInfo;
import io.verbatim.Limit;
import io.verbatim.spi.DeviceDriver;
import io.verbatim.spi.DeviceEvents;
import io.verbatim.spi.Option;
import io.verbatim.spi.Provider;
import io.verbatim.spi.Settings;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;

/** A real provider behind a {@link Wiretap}, with one {@link Defect} or, as a control, with none. */
public final class BrokenProvider implements Provider {
    private static final Option<Defect> DEFECT = Option.choice("defect", "What is wrong with it", Defect.DROPPED_FLUSH);
    private static final Option<Boolean> REPAIRED =
            Option.flag("repaired", "Keeps the wiretap, and leaves the defect out", false);
    private static final Option<Optional<Long>> BUFFERS = Option
            .longInteger("buffers", "Lowers the limits of buffers to this, and of inline bytes to 8", 1, 1, 4)
            .optional();

    static Configuration with(Defect defect) {
        return Configuration.empty().with("provider", "broken").with("defect", defect.name());
    }

    static Configuration repairedOf(Defect defect) {
        return with(defect).with("repaired", "true");
    }

    @Override
    public Kind kind() {
        return Kind.SOFTWARE;
    }

    @Override
    public String name() {
        return "broken";
    }

    @Override
    public String description() {
        return "A provider with a deliberate defect";
    }

    @Override
    public int spiVersion() {
        return SPI_VERSION;
    }

    @Override
    public List<Option<?>> options() {
        return List.of(DEFECT, REPAIRED, BUFFERS);
    }

    @Override
    public List<DeviceInfo> devices(Settings settings) {
        return List.of(DeviceInfo.of(name(), "broken0").withAddresses(List.of(InetAddress.getLoopbackAddress())));
    }

    @Override
    public DeviceDriver open(DeviceInfo device, Settings settings, DeviceEvents events) {
        Wiretap wiretap = new Wiretap();
        Defect defect = settings.get(DEFECT);
        DeviceEvents tapped = (DeviceEvents) wiretap.cross(DeviceEvents.class, events);
        boolean repaired = settings.get(REPAIRED);
        if (!repaired) {
            defect.inflict(wiretap);
        }
        settings.get(BUFFERS).ifPresent(most -> wiretap.alter(DeviceDriver.class, "capabilities", Capabilities.class,
                real -> real.toBuilder().limit(Limit.SEND_BUFFERS, most).limit(Limit.READ_BUFFERS, most)
                        .limit(Limit.RECEIVE_BUFFERS, most).limit(Limit.SHARED_RECEIVE_BUFFERS, most)
                        .limit(Limit.INLINE_BYTES, 8).build()));
        return (DeviceDriver) wiretap.cross(DeviceDriver.class, defect == Defect.MISSING_STAMP
                ? StampEraser.openMlx4(repaired ? new Wiretap() : wiretap, tapped)
                : openSim(tapped));
    }

    static Provider named(String name) {
        return ServiceLoader.load(Provider.class).stream().map(ServiceLoader.Provider::get)
                .filter(provider -> provider.name().equals(name)).findFirst().orElseThrow();
    }

    private static DeviceDriver openSim(DeviceEvents events) {
        Provider sim = named("sim");
        Settings settings = Settings.of(Configuration.empty(), sim);
        return sim.open(sim.devices(settings).getFirst(), settings, events);
    }
}
