/**
 * The provider {@code mlx5}, for ConnectX-4 and later. It joins the driver to its device model, and is the only
 * package that knows both. Applications name it in their configuration; the module exports nothing.
 */
package io.verbatim.mlx5;
