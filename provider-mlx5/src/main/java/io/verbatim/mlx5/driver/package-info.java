/**
 * The user-space driver. It talks only through the kernel's ABI, ring memory and registers, and so cannot tell an
 * adapter from the model.
 *
 * <p>A request's way: {@code SendQueue} has {@code WqeEncoder} write it into the ring and rings a {@code SendRegister};
 * {@code Mlx5CompletionQueue} finds its CQE and passes that to the {@code Mlx5QueuePair}.
 */
package io.verbatim.mlx5.driver;
