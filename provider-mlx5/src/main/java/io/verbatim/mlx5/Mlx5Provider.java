package io.verbatim.mlx5;

import io.verbatim.Demand;
import io.verbatim.Plan;
import io.verbatim.mlx5.driver.DriverOptions;
import io.verbatim.mlx5.driver.Mlx5Device;
import io.verbatim.mlx5.driver.Planner;
import io.verbatim.mlx5.model.Mlx5Model;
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

/** The provider {@code mlx5}. */
public final class Mlx5Provider extends UverbsProvider {
    private static final int DRIVER_ID = 1;
    private static final int ABI_VERSION = 1;
    private static final int MELLANOX = 0x15b3;

    private static final DeviceMatch MATCH =
            DeviceMatch.of("mlx5_ib", DRIVER_ID).withAbiVersions(ABI_VERSION, ABI_VERSION)
                    .withPci(MELLANOX, 0x1011, 0x1012) // Connect-IB
                    .withPci(MELLANOX, 0x1013, 0x1014, 0x1015, 0x1016) // ConnectX-4, 4 Lx
                    .withPci(MELLANOX, 0x1017, 0x1018, 0x1019, 0x101a) // ConnectX-5, 5 Ex
                    .withPci(MELLANOX, 0x101b, 0x101c, 0x101d, 0x101e, 0x101f) // ConnectX-6, 6 Dx, 6 Lx
                    .withPci(MELLANOX, 0x1021, 0x1023, 0x1025, 0x1027, 0x2101) // ConnectX-7 to 10
                    .withPci(MELLANOX, 0xa2d2, 0xa2d3, 0xa2d6, 0xa2dc, 0xa2df); // BlueField

    @Override
    public String name() {
        return "mlx5";
    }

    @Override
    public String description() {
        return "Java driver for NVIDIA ConnectX-4 and later";
    }

    @Override
    public int spiVersion() {
        return SPI_VERSION;
    }

    @Override
    protected List<Option<?>> driverOptions() {
        return DriverOptions.ALL;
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
        return new Mlx5Device(creation);
    }

    @Override
    protected Optional<Emulation> emulation() {
        return Optional.of(EmulatedKernel.of(Mlx5Model::new, Mlx5Model.OPTIONS));
    }
}
