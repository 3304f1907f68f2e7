package io.verbatim.spi;

/**
 * A datagram destination ({@code ibv_ah}).
 *
 * <p>The provider implements it, and the core closes it. Posting threads get it back as {@link SendWork#destination()}.
 */
public interface AddressHandleDriver {
    void close();
}
