package io.verbatim.spi;

/** A datagram destination ({@code ibv_ah}). */
public interface AddressHandleDriver {
    void close();
}
