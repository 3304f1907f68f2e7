package io.verbatim.mlx5.driver;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbatim.ResourcePool;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.mlx5.abi.CompletionQueueAbi;
import io.verbatim.mlx5.abi.QueuePairAbi;
import io.verbatim.mlx5.abi.UarAbi;
import io.verbatim.mlx5.driver.SendRegister.Use;
import io.verbatim.mlx5.layout.UarPage;
import io.verbatim.uverbs.IoctlMethod;
import io.verbatim.uverbs.Mmio;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.driver.DeviceCreation;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * UARs that the driver allocates as queue pairs come, and keeps until the context closes. One uncached page serves the
 * completion queues, and those queue pairs that cannot have BlueFlame.
 */
final class DynamicUars implements Uars {
    private static final Logger LOG = LoggerFactory.getLogger(DynamicUars.class);
    private static final int MAX_COMPLETION_UAR = 0xffff;

    private record Page(Mmio registers, int firstUar) {
    }

    private final DeviceCreation creation;
    private final Context context;
    private final Page uncached;
    private final SendRegister plain;
    private final int maxDedicated;
    private final int maxShared;
    private final List<SendRegister> registers = new ArrayList<>();

    DynamicUars(Context context, DeviceCreation creation) {
        this.context = context;
        this.creation = creation;
        boolean blueFlame = context.registerSize() > 0 && creation.settings().get(DriverOptions.BLUE_FLAME);
        maxDedicated = blueFlame ? creation.settings().get(DriverOptions.DEDICATED_REGISTERS) : 0;
        maxShared = blueFlame ? DriverOptions.SHARED_REGISTERS : 0;
        uncached = allocate(UarAbi.UNCACHED);
        if (uncached.firstUar > MAX_COMPLETION_UAR) {
            throw new VerbsException(Reason.UNSUPPORTED, ("The adapter gave this context the UAR %d, and this driver "
                    + "can name only the first %d to a completion queue. Set verbatim.provider=ibverbs.")
                    .formatted(uncached.firstUar, MAX_COMPLETION_UAR + 1));
        }
        plain = new SendRegister(uncached.registers, UarPage.SEND_REGISTERS, uncached.firstUar, Use.PLAIN, 0, false);
    }

    @Override
    public Mmio completionPage() {
        return uncached.registers;
    }

    @Override
    public void nameCompletionPage(MemorySegment request) {
        CompletionQueueAbi.FLAGS.set(request, CompletionQueueAbi.HAS_UAR);
        CompletionQueueAbi.UAR.set(request, uncached.firstUar);
    }

    @Override
    public SendRegister assign(VendorData data, Runnable command) {
        SendRegister register = idle(Use.DEDICATED, maxDedicated).or(() -> idle(Use.SHARED, maxShared))
                .or(() -> leastUsed(Use.SHARED)).orElse(plain);
        QueuePairAbi.FLAGS.set(data.request(), QueuePairAbi.FLAGS.get(data.request()) | QueuePairAbi.HAS_UAR);
        QueuePairAbi.UAR.set(data.request(), register.uar());
        command.run();
        return register;
    }

    @Override
    public List<ResourcePool> pools() {
        return List.of(Uars.pool(registers, Use.DEDICATED, maxDedicated), Uars.pool(registers, Use.SHARED, maxShared));
    }

    /** A register that nobody has, from a new page if need be and if fewer than {@code limit} of its kind exist. */
    private Optional<SendRegister> idle(Use use, int limit) {
        Optional<SendRegister> idle = leastUsed(use).filter(register -> register.users() == 0);
        long missing = limit - registers.stream().filter(register -> register.use() == use).count();
        if (idle.isPresent() || missing == 0) {
            return idle;
        }
        try {
            addPage(use, missing);
        } catch (VerbsException refused) {
            // Other processes may hold all the adapter's UARs. Sharing is slower, but it works.
            LOG.debug("{} has no further UAR for BlueFlame", creation.identity().name(), refused);
            return Optional.empty();
        }
        return leastUsed(use);
    }

    private Optional<SendRegister> leastUsed(Use use) {
        return registers.stream().filter(register -> register.use() == use)
                .min(Comparator.comparingInt(SendRegister::users));
    }

    private void addPage(Use use, long wanted) {
        Page page = allocate(UarAbi.WRITE_COMBINING);
        int size = context.registerSize();
        int perPage = context.uarsPerPage() * UarPage.USER_REGISTERS;
        for (int index = 0; index < Math.min(wanted, perPage); index++) {
            int uar = index / UarPage.USER_REGISTERS;
            long offset = (long) uar * UarPage.SIZE + UarPage.sendRegister(index % UarPage.USER_REGISTERS, size);
            registers.add(new SendRegister(page.registers, offset, page.firstUar + uar, use, size, true));
        }
    }

    private Page allocate(int type) {
        IoctlMethod method = new IoctlMethod(UarAbi.OBJECT, UarAbi.ALLOCATE).newObject(UarAbi.HANDLE)
                .constant(UarAbi.TYPE, type);
        MemorySegment offset = method.output(UarAbi.MMAP_OFFSET, Long.BYTES);
        MemorySegment length = method.output(UarAbi.MMAP_LENGTH, Integer.BYTES);
        MemorySegment id = method.output(UarAbi.PAGE_ID, Integer.BYTES);
        creation.invoke(method);
        try {
            return new Page(creation.resources().mapRegisters(offset.get(JAVA_LONG, 0), length.get(JAVA_INT, 0)),
                    id.get(JAVA_INT, 0));
        } catch (VerbsException unmapped) {
            creation.invoke(
                    new IoctlMethod(UarAbi.OBJECT, UarAbi.DESTROY).object(UarAbi.HANDLE, method.handle(UarAbi.HANDLE)));
            throw unmapped;
        }
    }
}
