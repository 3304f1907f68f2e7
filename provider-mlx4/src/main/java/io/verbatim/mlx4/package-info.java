/**
 * The provider {@code mlx4}, for ConnectX to ConnectX-3 Pro. It joins the driver to its device model, and is the only
 * package that knows both. Applications name it in their configuration; the module exports nothing.
 */
package io.verbatim.mlx4;
