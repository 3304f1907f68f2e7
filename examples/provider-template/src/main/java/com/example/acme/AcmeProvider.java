package com.example.acme;

import com.example.acme.driver.AcmeDevice;
import com.example.acme.layout.Abi;
import com.example.acme.model.AcmeModel;
import io.verbatim.softnic.EmulatedKernel;
import io.verbatim.spi.Option;
import io.verbatim.uverbs.DeviceMatch;
import io.verbatim.uverbs.Emulation;
import io.verbatim.uverbs.driver.DeviceCreation;
import io.verbatim.uverbs.driver.UverbsDevice;
import io.verbatim.uverbs.driver.UverbsProvider;
import java.util.List;
import java.util.Optional;

/** The provider {@code acme}. It is the only class that knows both the driver and the model. */
public final class AcmeProvider extends UverbsProvider {
    private static final Option<Integer> QUEUE_PAIRS = Option.integer("queue-pairs",
            "How many queue pairs the emulated device has.", 4096, 1, 65_536);

    /** For the service loader. */
    public AcmeProvider() {
    }

    @Override
    public String name() {
        return "acme";
    }

    @Override
    public String description() {
        return "Java driver for the made-up Acme adapter";
    }

    @Override
    public int spiVersion() {
        return SPI_VERSION;
    }

    @Override
    protected DeviceMatch match() {
        return DeviceMatch.of("acme_ib", Abi.DRIVER_ID).withPci(Abi.PCI_VENDOR, Abi.PCI_DEVICE)
                .withAbiVersions(Abi.VERSION, Abi.VERSION);
    }

    @Override
    protected UverbsDevice newDevice(DeviceCreation creation) {
        return new AcmeDevice(creation);
    }

    @Override
    protected Optional<Emulation> emulation() {
        return Optional
                .of(EmulatedKernel.of(settings -> new AcmeModel(settings.get(QUEUE_PAIRS)), List.of(QUEUE_PAIRS)));
    }
}
