package io.verbatim.uverbs.driver;

import io.verbatim.AddressVector;
import io.verbatim.uverbs.Uverbs;
import io.verbatim.uverbs.Uverbs.Neighbour;
import io.verbatim.uverbs.VendorData;
import java.util.concurrent.ThreadLocalRandom;

/** What the constructor of a {@link UverbsAddressHandle} works with. It need not create anything in the kernel. */
public final class AddressHandleCreation {
    private static final int FIRST_ROCE_SOURCE_PORT = 0xc000;
    private static final int SOURCE_PORT_BITS = 14;

    private final Uverbs uverbs;
    private final UverbsDomain domain;
    private final AddressVector path;
    private final Resources resources;

    AddressHandleCreation(Uverbs uverbs, UverbsDomain domain, AddressVector path) {
        this.uverbs = uverbs;
        this.domain = domain;
        this.path = path;
        resources = new Resources(uverbs);
    }

    public AddressVector path() {
        return path;
    }

    public UverbsDomain domain() {
        return domain;
    }

    /** Whether the path leaves by an Ethernet port. */
    public boolean isEthernet() {
        return uverbs.isEthernet(path.port());
    }

    /** Creates the kernel's object, for what its private reply holds. */
    public void create(VendorData data) {
        int handle = uverbs.createAddressHandle(domain.handle(), path, data);
        resources.destroyWith(() -> uverbs.destroyAddressHandle(handle));
    }

    /** See {@link Uverbs#resolveNeighbour}. */
    public Neighbour resolveNeighbour() {
        return uverbs.resolveNeighbour(domain.handle(), path);
    }

    /** RoCEv2's UDP source port: the flow label folded as Linux does it, or a random one if there is no label. */
    public int udpSourcePort() {
        int label = path.flowLabel() != 0 ? path.flowLabel() : ThreadLocalRandom.current().nextInt();
        return FIRST_ROCE_SOURCE_PORT | ((label ^ (label >>> SOURCE_PORT_BITS)) & ((1 << SOURCE_PORT_BITS) - 1));
    }

    Resources resources() {
        return resources;
    }
}
