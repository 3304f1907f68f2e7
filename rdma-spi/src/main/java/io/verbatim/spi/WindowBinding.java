package io.verbatim.spi;

import io.verbatim.Access;

/** The operands of a bind ({@code ibv_mw_bind_info}). */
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
