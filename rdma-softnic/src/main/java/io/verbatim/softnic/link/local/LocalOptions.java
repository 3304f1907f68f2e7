package io.verbatim.softnic.link.local;

import io.verbatim.spi.Option;

/** The options of the local link. */
public final class LocalOptions {
    /** {@code verbatim.local-folder}. */
    public static final Option<String> FOLDER = Option.text("local-folder",
            "The private folder in which processes on the local link meet; unset, verbatim-USER in /dev/shm or else in"
                    + " the temporary folder",
            "").shared();
    /** {@code verbatim.local-shared-bytes}. */
    public static final Option<Long> SHARED_BYTES = Option.longInteger("local-shared-bytes",
            "How much of the memory that a device's domains allocate may lie in the local link's folder, where other"
                    + " processes reach it with one copy",
            1L << 30, 0, Long.MAX_VALUE).shared();
    /** {@code verbatim.force-shared-memory}. */
    public static final Option<Boolean> FORCE_SHARED_MEMORY = Option.flag("force-shared-memory",
            "Make the local link treat this JVM's devices as if each were in another process; for tests", false)
            .shared();

    private LocalOptions() {
    }
}
