package io.verbatim.mlx5.model;

import io.verbatim.Limit;
import io.verbatim.ResourcePool;
import io.verbatim.Transport;
import io.verbatim.mlx5.abi.RingLimits;
import io.verbatim.softnic.model.AdapterContext;
import io.verbatim.softnic.model.ContextModel;
import io.verbatim.softnic.model.DeviceModel;
import io.verbatim.softnic.model.DeviceProfile;
import io.verbatim.spi.Option;
import io.verbatim.spi.Settings;
import io.verbatim.uverbs.DeviceAttributes.Atomics;
import io.verbatim.uverbs.DeviceIdentity;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.layout.ScatterList;
import java.util.List;
import java.util.Map;

/** An emulated ConnectX-5 with one port, and its kernel driver. */
public final class Mlx5Model implements DeviceModel {
    public static final List<Option<?>> OPTIONS = Variant.OPTIONS;

    static final RingLimits LIMITS = RingLimits.TYPICAL;

    private static final int MELLANOX = 0x15b3;
    private static final int CONNECTX_5 = 0x1017;
    private static final int ABI_VERSION = 1;
    /** The kernel reckons with WQEs of at most 512 bytes, less a control and a remote-address segment. */
    private static final int SEND_BUFFERS = 30;
    private static final int COMPLETION_ENTRIES = 1 << 22;
    private static final int READS_UNDER_WAY = 16;

    private final Variant variant;
    private final Chip chip = new Chip();
    private final KernelEvents events = new KernelEvents(chip);

    public Mlx5Model(Settings settings) {
        variant = new Variant(settings);
    }

    @Override
    public DeviceProfile profile() {
        Transport transport = variant.ethernet ? Transport.ROCE : Transport.INFINIBAND;
        int receiveBuffers = LIMITS.receiveWqeSize() / ScatterList.ENTRY_SIZE;
        return DeviceProfile
                .of(DeviceIdentity.of("mlx5_emulated", transport).withPci(MELLANOX, CONNECTX_5)
                        .withAbiVersion(ABI_VERSION))
                .withAtomics(variant.atomics == Variant.Atomics.NONE ? Atomics.NONE : Atomics.DEVICE)
                .withLimit(Limit.QUEUE_PAIRS, RingLimits.TYPICAL_QUEUE_PAIRS)
                .withLimit(Limit.QUEUE_DEPTH, LIMITS.receives())
                .withLimit(Limit.SHARED_RECEIVE_DEPTH, LIMITS.sharedReceives() - 1)
                .withLimit(Limit.COMPLETIONS, COMPLETION_ENTRIES - 1)
                .withLimit(Limit.SEND_BUFFERS, SEND_BUFFERS)
                .withLimit(Limit.READ_BUFFERS, SEND_BUFFERS)
                .withLimit(Limit.RECEIVE_BUFFERS, receiveBuffers)
                .withLimit(Limit.SHARED_RECEIVE_BUFFERS, receiveBuffers - 1)
                .withLimit(Limit.INITIATOR_DEPTH, READS_UNDER_WAY)
                .withLimit(Limit.RESPONDER_DEPTH, READS_UNDER_WAY);
    }

    @Override
    public ContextModel openContext(AdapterContext context, VendorData data) {
        return new KernelContext(new Host(variant, chip, context), events, data);
    }

    @Override
    public List<ResourcePool> pools() {
        return List.of(chip.uars.snapshot());
    }

    @Override
    public Map<String, Long> counters() {
        return chip.counters();
    }
}
