package io.verbatim.hns.driver;

import static io.verbatim.uverbs.layout.BigEndian.BE64;

import io.verbatim.AddressVector;
import io.verbatim.GidEntry;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.hns.abi.ContextAbi;
import io.verbatim.hns.layout.DatagramWqe;
import io.verbatim.hns.layout.Doorbell;
import io.verbatim.hns.layout.SendWqe;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.driver.AddressHandleCreation;
import io.verbatim.uverbs.driver.UverbsAddressHandle;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A datagram destination, encoded once for each WQE to copy. */
final class HnsAddressHandle extends UverbsAddressHandle {
    private static final int ECN_BITS = 2;

    final MemorySegment template = Arena.ofAuto().allocate(SendWqe.SIZE, Long.BYTES);
    final int domain;
    final int serviceLevel;

    HnsAddressHandle(HnsDevice device, AddressHandleCreation creation) {
        super(creation);
        AddressVector path = creation.path();
        // On RoCEv2 the adapter takes the DSCP alone, and sets the congestion bits itself.
        boolean routable = device.sourceGid(path).type() == GidEntry.Type.ROCE_V2;
        VendorData data = VendorData.of(0, ContextAbi.ADDRESS_REPLY_SIZE);
        creation.create(data);
        domain = ContextAbi.DOMAIN_NUMBER.get(creation.domain().reply());
        serviceLevel = ContextAbi.ADDRESS_PRIORITY_MODE.get(data.reply()) == ContextAbi.BY_DSCP
                ? ContextAbi.ADDRESS_PRIORITY.get(data.reply())
                : path.serviceLevel();
        if (serviceLevel > Doorbell.MAX_SERVICE_LEVEL) {
            throw new VerbsException(Reason.INVALID_ARGUMENT,
                    "The service level is " + serviceLevel + ", but an hns adapter has only 0 to 7.");
        }
        long mac = data.reply().get(BE64, ContextAbi.MAC.offset()) >>> Short.SIZE;
        DatagramWqe.encodePath(template,
                path.withServiceLevel(serviceLevel).withTrafficClass(path.trafficClass() >>> (routable ? ECN_BITS : 0)),
                mac != 0 ? mac : creation.resolveNextHop().mac(), creation.udpSourcePort());
    }
}
