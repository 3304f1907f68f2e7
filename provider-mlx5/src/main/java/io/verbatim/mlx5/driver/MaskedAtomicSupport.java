package io.verbatim.mlx5.driver;

import io.verbatim.Capabilities;
import io.verbatim.Feature;
import io.verbatim.Operation;
import io.verbatim.VerbsException;
import io.verbatim.mlx5.abi.FirmwareAbi;
import io.verbatim.uverbs.IoctlMethod;
import io.verbatim.uverbs.driver.DeviceCreation;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Which masked atomics the firmware says it has. If it cannot be asked, the driver offers none. */
record MaskedAtomicSupport(int operations, int widths) {
    static final MaskedAtomicSupport NONE = new MaskedAtomicSupport(0, 0);

    private static final Logger LOG = LoggerFactory.getLogger(MaskedAtomicSupport.class);

    static MaskedAtomicSupport query(DeviceCreation creation) {
        IoctlMethod method = new IoctlMethod(FirmwareAbi.OBJECT, FirmwareAbi.GENERAL_COMMAND);
        FirmwareAbi.encodeAtomicQuery(method.input(FirmwareAbi.COMMAND, FirmwareAbi.COMMAND_SIZE));
        MemorySegment answer = method.output(FirmwareAbi.ANSWER, FirmwareAbi.ANSWER_SIZE);
        try {
            creation.invoke(method);
        } catch (VerbsException refused) {
            LOG.debug("{} offers no masked atomics: its firmware cannot be asked", creation.identity().name(), refused);
            return NONE;
        }
        return new MaskedAtomicSupport(FirmwareAbi.atomicOperations(answer), FirmwareAbi.atomicWidths(answer));
    }

    void describe(Capabilities.Builder capabilities) {
        boolean swap = has(FirmwareAbi.MASKED_COMPARE_AND_SWAP);
        boolean add = has(FirmwareAbi.MASKED_FETCH_AND_ADD);
        capabilities.operation(Operation.MASKED_COMPARE_AND_SWAP, swap)
                .operation(Operation.MASKED_FETCH_AND_ADD, add)
                .feature(Feature.MASKED_ATOMICS_32, (swap || add) && (widths & Integer.BYTES) != 0)
                // The kernel switches results of 8 bytes to host order, or reports no atomics. Others stay as they are.
                .atomicResultOrder(ByteOrder.nativeOrder(), ByteOrder.BIG_ENDIAN);
    }

    private boolean has(int operation) {
        return (operations & operation) != 0 && (widths & Long.BYTES) != 0;
    }
}
