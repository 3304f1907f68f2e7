package io.verbatim.uverbs;

import io.verbatim.Transport;

/**
 * What sysfs says about a device before any command is sent.
 *
 * @param transport that of its first port
 * @param pciVendor 0, like {@code pciDevice}, for a device that is not on PCI
 * @param abiVersion the version of the vendor's private structs
 */
public record DeviceIdentity(String name, Transport transport, int pciVendor, int pciDevice, int abiVersion) {
}
