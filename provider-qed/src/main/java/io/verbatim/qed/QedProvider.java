package io.verbatim.qed;

import io.verbatim.Demand;
import io.verbatim.Plan;
import io.verbatim.qed.abi.ContextAbi;
import io.verbatim.qed.abi.Personality;
import io.verbatim.qed.driver.QedDevice;
import io.verbatim.qed.model.QedModel;
import io.verbatim.softnic.EmulatedKernel;
import io.verbatim.spi.Option;
import io.verbatim.spi.Settings;
import io.verbatim.uverbs.DeviceMatch;
import io.verbatim.uverbs.Emulation;
import io.verbatim.uverbs.driver.DeviceCreation;
import io.verbatim.uverbs.driver.UverbsDevice;
import io.verbatim.uverbs.driver.UverbsProvider;
import java.util.List;
import java.util.Optional;

/** The provider {@code qed}. */
public final class QedProvider extends UverbsProvider {
    private static final int DRIVER_ID = 11;
    private static final DeviceMatch MATCH = DeviceMatch.of("qedr", DRIVER_ID)
            .withAbiVersions(ContextAbi.VERSION, ContextAbi.VERSION)
            .withPci(ContextAbi.PCI_VENDOR, 0x1629, 0x1634, 0x1636, 0x1644, 0x1654, 0x1656, 0x1664, 0x1666) // 57980S
            .withPci(ContextAbi.PCI_VENDOR, 0x8070, 0x8090, 0x8170, 0x8190); // AH and AHP

    @Override
    public String name() {
        return "qed";
    }

    @Override
    public String description() {
        return "Java driver for QLogic FastLinQ, on RoCE and iWARP";
    }

    @Override
    public int spiVersion() {
        return SPI_VERSION;
    }

    @Override
    protected List<Option<?>> driverOptions() {
        return List.of(Personality.OPTION, QedDevice.DPM);
    }

    @Override
    public Plan plan(Settings settings, Demand demand) {
        return Planner.plan(settings, demand);
    }

    @Override
    protected DeviceMatch match() {
        return MATCH;
    }

    @Override
    protected UverbsDevice newDevice(DeviceCreation creation) {
        return new QedDevice(creation);
    }

    @Override
    protected Optional<Emulation> emulation() {
        return Optional.of(EmulatedKernel.of(QedModel::new, QedModel.OPTIONS));
    }
}
