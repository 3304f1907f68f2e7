package io.verbatim.uverbs;

import io.verbatim.Transport;

/** What sysfs says about a device before any command is sent. Immutable. */
public final class DeviceIdentity {
    private final String name;
    private final Transport transport;
    private final int pciVendor;
    private final int pciDevice;
    private final int abiVersion;

    private DeviceIdentity(String name, Transport transport, int pciVendor, int pciDevice, int abiVersion) {
        this.name = name;
        this.transport = transport;
        this.pciVendor = pciVendor;
        this.pciDevice = pciDevice;
        this.abiVersion = abiVersion;
    }

    /** A device that is not on PCI, with ABI version 0. */
    public static DeviceIdentity of(String name, Transport transport) {
        return new DeviceIdentity(name, transport, 0, 0, 0);
    }

    public DeviceIdentity withPci(int vendor, int device) {
        return new DeviceIdentity(name, transport, vendor, device, abiVersion);
    }

    public DeviceIdentity withAbiVersion(int version) {
        return new DeviceIdentity(name, transport, pciVendor, pciDevice, version);
    }

    public String name() {
        return name;
    }

    /** That of its first port. */
    public Transport transport() {
        return transport;
    }

    /** 0, like {@link #pciDevice}, for a device that is not on PCI. */
    public int pciVendor() {
        return pciVendor;
    }

    public int pciDevice() {
        return pciDevice;
    }

    /** The version of the vendor's private structs. */
    public int abiVersion() {
        return abiVersion;
    }

    @Override
    public String toString() {
        return "%s (%s, PCI %04x:%04x, ABI %d)".formatted(name, transport, pciVendor, pciDevice, abiVersion);
    }
}
