package io.verbatim.ibverbs;

import io.verbatim.DeviceInfo;
import io.verbatim.Finding;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.ibverbs.abi.Call;
import io.verbatim.spi.DeviceDriver;
import io.verbatim.spi.DeviceEvents;
import io.verbatim.spi.Provider;
import io.verbatim.spi.Settings;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;

/** Provider {@code ibverbs}: any adapter that Linux drives, through the system's libibverbs and librdmacm. */
public final class IbverbsProvider implements Provider {
    static final String NAME = "ibverbs";

    /** Above every driver written in Java: the vendors have run theirs on their adapters. */
    private static final int PRIORITY = 100;

    private final Installation installation = Installation.ofThisMachine();

    /** For {@link java.util.ServiceLoader}. */
    public IbverbsProvider() {
    }

    @Override
    public Kind kind() {
        return Kind.ADAPTER;
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public String description() {
        return "Any adapter that Linux drives, through the system's libibverbs";
    }

    @Override
    public int spiVersion() {
        return SPI_VERSION;
    }

    @Override
    public int priority() {
        return PRIORITY;
    }

    @Override
    public List<DeviceInfo> devices(Settings settings) {
        installation.require();
        List<DeviceInfo> devices = new ArrayList<>();
        List<VerbsException> problems = new ArrayList<>();
        for (String name : Context.deviceNames()) {
            try (Context context = Context.open(name)) {
                devices.add(new DeviceQuery(context).describe());
            } catch (VerbsException e) {
                // Inactive, so the automatic choice passes it over. Whoever names it gets the cause from open.
                devices.add(DeviceInfo.of(NAME, name).withActive(false).withDetail("problem",
                        String.valueOf(e.getMessage())));
                problems.add(e);
            }
        }
        if (devices.isEmpty()) {
            throw new VerbsException(Reason.UNAVAILABLE, "libibverbs finds none of the kernel's RDMA devices. Install "
                    + "their user-space drivers (ibverbs-providers on Debian and Ubuntu); in a container, pass "
                    + "/dev/infiniband in.");
        }
        if (problems.size() == devices.size()) {
            throw problems.getFirst();
        }
        return devices;
    }

    @Override
    public DeviceDriver open(DeviceInfo device, Settings settings, DeviceEvents events) {
        installation.require();
        keepSmallMessagesOutOfCompletions();
        Context context = Context.open(device.name());
        try {
            return new IbverbsDevice(context, events);
        } catch (RuntimeException e) {
            context.close();
            throw e;
        }
    }

    @Override
    public List<Finding> diagnose(Settings settings) {
        return installation.diagnose();
    }

    /**
     * By default libmlx5 has small messages delivered inside their completion, and copies them to the request's address
     * itself, unchecked: a crash if that region has been closed. A value that the user has set stays.
     */
    private static void keepSmallMessagesOutOfCompletions() {
        try (Arena arena = Arena.ofConfined()) {
            Call.SETENV.require("set up libibverbs", arena.allocateFrom("MLX5_SCATTER_TO_CQE").address(),
                    arena.allocateFrom("0").address(), 0);
        }
    }
}
