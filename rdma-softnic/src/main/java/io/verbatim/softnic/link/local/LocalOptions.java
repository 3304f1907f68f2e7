package io.verbatim.softnic.link.local;

import io.verbatim.spi.Option;

/** The options of the local link. */
public final class LocalOptions {
    /** {@code verbatim.local-folder}. */
    public static final Option<String> FOLDER = Option.text("local-folder",
            "The private folder in which processes on the local link meet; unset, verbatim-USER in /dev/shm or else in"
                    + " the temporary folder",
            "").shared();
    /** {@code verbatim.force-shared-memory}. */
    public static final Option<Boolean> FORCE_SHARED_MEMORY = Option.flag("force-shared-memory",
            "Make the local link treat this JVM's devices as if each were in another process; for tests", false)
            .shared();

    private LocalOptions() {
    }
}
