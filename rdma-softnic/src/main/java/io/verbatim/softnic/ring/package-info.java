/**
 * The device's side of the receive rings that mlx4 and mlx5 have in common.
 *
 * <p>Internal: it is exported only to those providers, and may change in any release.
 */
package io.verbatim.softnic.ring;
