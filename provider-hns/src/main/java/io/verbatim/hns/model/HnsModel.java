package io.verbatim.hns.model;

import io.verbatim.Limit;
import io.verbatim.QueuePairType;
import io.verbatim.ResourcePool;
import io.verbatim.Transport;
import io.verbatim.hns.abi.ContextAbi;
import io.verbatim.softnic.model.AdapterContext;
import io.verbatim.softnic.model.ContextModel;
import io.verbatim.softnic.model.DeviceModel;
import io.verbatim.softnic.model.DeviceProfile;
import io.verbatim.softnic.model.IdPool;
import io.verbatim.spi.Settings;
import io.verbatim.uverbs.DeviceAttributes;
import io.verbatim.uverbs.DeviceIdentity;
import io.verbatim.uverbs.VendorData;
import java.util.List;
import java.util.Map;

/**
 * An emulated adapter with one port, and its kernel driver. The target of an atomic needs {@code ATOMIC_EN} in its
 * region's entry and {@code ATE} in its queue pair's context. Linux sets both from REMOTE_ATOMIC, and clears the second
 * with a responder depth of 0; those are the software adapter's own checks, so the model keeps no copy of the bits.
 */
public final class HnsModel implements DeviceModel {
    private static final int HIP08_DEVICE = 0xa222;
    private static final int HIP09_DEVICE = 0xa228;
    private static final int COMPLETIONS = 1 << 22;
    private static final int UARS = 256;

    private final Variant variant;
    private final Counters counters = new Counters();
    private final IdPool uars = new IdPool("UARs", UARS, 0);

    public HnsModel(Settings settings) {
        variant = Variant.of(settings);
    }

    @Override
    public DeviceProfile profile() {
        boolean hip08 = variant.isHip08();
        DeviceProfile profile = DeviceProfile
                .of(DeviceIdentity.of("hns_emulated", Transport.ROCE)
                        .withPci(ContextAbi.HUAWEI, hip08 ? HIP08_DEVICE : HIP09_DEVICE)
                        .withAbiVersion(ContextAbi.VERSION))
                .withHardwareVersion(hip08 ? ContextAbi.HIP08 : ContextAbi.HIP09)
                .withFlags(hip08 ? 0 : DeviceAttributes.MEMORY_MANAGEMENT_EXTENSIONS)
                .withAtomics(variant.atomics() ? DeviceAttributes.Atomics.DEVICE : DeviceAttributes.Atomics.NONE)
                .without(QueuePairType.UC)
                .withLimit(Limit.WINDOWS, 0)
                .withLimit(Limit.QUEUE_PAIRS, variant.queuePairs())
                .withLimit(Limit.QUEUE_DEPTH, Variant.QUEUE_DEPTH)
                .withLimit(Limit.SHARED_RECEIVE_DEPTH, Variant.QUEUE_DEPTH)
                .withLimit(Limit.COMPLETIONS, COMPLETIONS)
                .withLimit(Limit.SEND_BUFFERS, Variant.BUFFERS)
                .withLimit(Limit.READ_BUFFERS, Variant.BUFFERS)
                .withLimit(Limit.RECEIVE_BUFFERS, Variant.BUFFERS)
                .withLimit(Limit.SHARED_RECEIVE_BUFFERS, Variant.BUFFERS);
        return hip08 ? profile.without(QueuePairType.UD) : profile;
    }

    @Override
    public ContextModel openContext(AdapterContext context, VendorData data) {
        int granted = ContextAbi.WANTED.get(data.request()) & variant.offered();
        return new KernelContext(new Host(variant, counters, context, granted), uars, data);
    }

    @Override
    public List<ResourcePool> pools() {
        return List.of(uars.snapshot());
    }

    @Override
    public Map<String, Long> counters() {
        return counters.snapshot();
    }
}
