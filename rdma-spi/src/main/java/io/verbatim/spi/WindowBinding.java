package io.verbatim.spi;

import io.verbatim.Access;

/**
 * The operands of a bind ({@code ibv_mw_bind_info}).
 *
 * <p>The core implements it. A driver may read it only during the post that passed it.
 */
public interface WindowBinding {
    WindowDriver window();

    /** The window's key before this bind. */
    int oldKey();

    int newKey();

    RegionDriver region();

    long address();

    long length();

    boolean grants(Access access);
}
