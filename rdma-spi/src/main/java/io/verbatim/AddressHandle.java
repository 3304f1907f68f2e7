package io.verbatim;

import io.verbatim.spi.AddressHandleDriver;

/**
 * A destination port for datagrams ({@code ibv_ah}). Keep it open until the sends that name it have completed.
 *
 * <p>Its domain owns it. Thread-safe. A post that names it once it is closed throws {@code CLOSED}.
 */
public final class AddressHandle implements AutoCloseable {
    final AddressHandleDriver driver;
    final Lifetime lifetime;
    final ProtectionDomain domain;
    private final AddressVector path;

    AddressHandle(ProtectionDomain domain, AddressVector path) {
        this.domain = domain;
        this.path = path;
        Transitions.checkPath(domain.device(), path);
        driver = domain.driver.createAddressHandle(path);
        lifetime = domain.lifetime.dependent(this, Lifetime.Stage.ADDRESS_HANDLE, driver::close);
    }

    public ProtectionDomain domain() {
        return domain;
    }

    public AddressVector path() {
        return path;
    }

    @Override
    public void close() {
        lifetime.close();
    }

    @Override
    public String toString() {
        return "the address handle from " + path;
    }
}
