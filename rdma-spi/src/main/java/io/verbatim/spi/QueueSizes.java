package io.verbatim.spi;

/** The sizes of a queue pair ({@code ibv_qp_cap}). Those of the receive queue are 0 when a shared one is used. */
public record QueueSizes(int sendDepth, int receiveDepth, int sendBuffers, int receiveBuffers, int inlineBytes) {
}
