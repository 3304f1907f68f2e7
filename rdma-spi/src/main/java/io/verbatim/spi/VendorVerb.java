package io.verbatim.spi;

/**
 * A send-queue operation of one vendor, with its operands. The vendor's extension hands it out, and applications post
 * it with {@link io.verbatim.SendRequest#vendor}, so that it takes a slot and completes like any other request.
 * The driver reads it during the post, on the posting thread.
 */
public interface VendorVerb {
}
